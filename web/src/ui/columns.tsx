/** Columns for the flat rows of named queries. */

import type { ReactNode } from "react";

import { useNamedQuery } from "../api/client";
import { AssetLink, Mentions, type Named } from "./AssetLink";
import { StateBadge } from "./Badge";
import { type Column, DataTable } from "./DataTable";
import type { Cell } from "./download";
import { bytes, day, money } from "./format";
import { Caveat } from "./Gaps";
import { Answer } from "./states";
import { briefly } from "./wording";

export type Row = Record<string, unknown>;
type Maker<Extra extends unknown[] = []> = <R extends object = Row>(
  title: string,
  key: NoInfer<keyof R>,
  ...extra: Extra
) => Column<R>;

/** Null is shown as unknown. */
export const fact: Maker = (title, key) => ({ title, value: (row) => row[key] as Cell });

/** Null is shown as nothing, since there is none. */
export const optional: Maker = (title, key) => ({ title, value: (row) => (row[key] as Cell) ?? "" });

/** Why something is not known, in the words of the browser. */
export const reason: Maker = (title, key) => ({
  title,
  value: (row) => briefly(`${row[key] ?? ""}`),
  render: (row) => <Mentions text={briefly(`${row[key] ?? ""}`)} />,
});

/** An asset that the row names by its reference. Null is none. */
export const reference: Maker = (title, key) => ({
  ...optional(title, key),
  render: (row) => (row[key] ? <AssetLink asset={{ ref: `${row[key]}` }} /> : ""),
});

/** Words that may name assets. Null is none. */
export const sentence: Maker = (title, key) => ({
  ...optional(title, key),
  render: (row) => <Mentions text={`${row[key] ?? ""}`} />,
});

export const evidence = {
  title: "Evidence",
  value: ({ origin, imported_from }: { origin: string | null; imported_from?: string | null }) =>
    imported_from ? `import ${imported_from}` : (origin ?? ""),
};

export const number: Maker = (title, key) => ({ ...fact(title, key), numeric: true });

export const size: Maker = (title, key) => ({
  ...number(title, key),
  render: (row) => bytes(row[key] as number | null),
});

export const amount: Maker<[currency: string | null]> = (title, key, currency) => ({
  ...number(title, key),
  render: (row) => money(row[key] as number | null, currency),
});

export const date: Maker<[absent?: string]> = (title, key, absent) => ({
  ...fact(title, key),
  render: (row) => (row[key] ? <span className="nowrap">{day(row[key] as string)}</span> : absent),
});

export const state: Maker = (title, key) => ({
  ...fact(title, key),
  render: (row) => (row[key] ? <StateBadge state={String(row[key])} /> : null),
});

export function asset<R extends object = Row>(
  title: string,
  pick: (row: R) => object = (row) => row,
  tab?: string,
): Column<R> {
  const named = (row: R) => pick(row) as Named;
  return {
    title,
    value: (row) => named(row).fqn ?? named(row).name ?? named(row).ref,
    render: (row) => <AssetLink asset={named(row)} tab={tab} />,
  };
}

interface Props {
  query: string;
  values?: Record<string, string>;
  columns: Column<Row>[];
  empty: string;
  keep?: (row: Row) => boolean;
  tools?: ReactNode;
  plain?: boolean;
  pageSize?: number;
}

/** A named query's rows, below what they could not see. */
export function QueryTable({ query, values, keep, ...table }: Props) {
  return (
    <Answer of={useNamedQuery<Row>(query, values)}>
      {({ rows, warnings }) => (
        <>
          <Caveat text={warnings} />
          <DataTable name={query} rows={keep ? rows.filter(keep) : rows} {...table} />
        </>
      )}
    </Answer>
  );
}
