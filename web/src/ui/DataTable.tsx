import { ArrowDown, ArrowUp, Download } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";

import { type Cell, downloadCsv } from "./download";
import { UNKNOWN, count, some } from "./format";
import { Empty } from "./states";
import { useParam } from "./url";

export interface Column<Row> {
  title: string;
  /** What is sorted, filtered and exported. Null is unknown, and sorts last. */
  value: (row: Row) => Cell;
  render?: (row: Row) => ReactNode;
  numeric?: boolean;
  /** For long text: it has no heading, and takes the whole width below the other cells of its row. */
  isBelow?: boolean;
}

interface Props<Row> {
  /** Names the table's parameters in the URL, and its CSV file. */
  name: string;
  rows: Row[];
  columns: Column<Row>[];
  empty: string;
  /** More controls beside the filter. */
  tools?: ReactNode;
  /** Without filter and export, for a short list. */
  plain?: boolean;
  pageSize?: number;
}

const collator = new Intl.Collator("en", { numeric: true });

export function DataTable<Row>({ name, rows, columns, empty, tools, plain, pageSize = 50 }: Props<Row>) {
  const [sort, setSort] = useParam(`${name}.sort`);
  const [linkedFilter, setLinkedFilter] = useParam(`${name}.filter`);
  // Browsers limit how often the URL may change, which would drop keys that are typed fast.
  const [filter, setFilter] = useState(linkedFilter);
  const [wantedPage, setPage] = useState(0);
  const chosen = sorted(filtered(rows, columns, filter), columns, sort);
  const page = Math.min(wantedPage, Math.max(0, Math.ceil(chosen.length / pageSize) - 1));
  const first = page * pageSize;
  const beside = columns.filter(({ isBelow }) => !isBelow);
  const below = columns.filter(({ isBelow }) => isBelow);

  function exportAll() {
    const cells = chosen.map((row) => columns.map((column) => column.value(row)));
    downloadCsv(`${name}.csv`, [columns.map((column) => column.title), ...cells]);
  }

  return (
    <div className="stack">
      {!plain && (
        <div className="row">
          <input
            type="search"
            placeholder="Filter"
            aria-label={`Filter ${name}`}
            value={filter}
            onChange={({ target: { value } }) => {
              setFilter(value);
              setLinkedFilter(value);
              setPage(0);
            }}
          />
          {tools}
          <span className="muted small push">{some(chosen.length, "row")}</span>
          <button type="button" onClick={exportAll} aria-label={`Export ${name} as CSV`}>
            <Download size={14} aria-hidden /> CSV
          </button>
        </div>
      )}
      {chosen.length === 0 ? (
        <Empty title={rows.length ? "Nothing matches the filter." : empty} />
      ) : (
        <div className="table-frame" role="group" aria-label={`The table of ${name}`} tabIndex={0}>
          <table aria-label={name}>
            <thead>
              <tr>
                {beside.map((column) => (
                  <Heading key={column.title} column={column} sort={sort} onSort={setSort} />
                ))}
              </tr>
            </thead>
            <tbody>
              {chosen.slice(first, first + pageSize).map((row, index) => (
                <Fragment key={first + index}>
                  <tr>
                    {beside.map((column) => (
                      <td key={column.title} className={column.numeric ? "number" : undefined}>
                        {cellOf(row, column)}
                      </td>
                    ))}
                  </tr>
                  {below.map((column) => (
                    <tr key={column.title} className="below">
                      <td colSpan={beside.length}>{cellOf(row, column)}</td>
                    </tr>
                  ))}
                </Fragment>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {chosen.length > pageSize && (
        <div className="row">
          <span className="muted small push">
            {count(first + 1)} to {count(Math.min(first + pageSize, chosen.length))} of {count(chosen.length)}
          </span>
          <button type="button" disabled={page === 0} onClick={() => setPage(page - 1)}>
            Previous
          </button>
          <button
            type="button"
            disabled={first + pageSize >= chosen.length}
            onClick={() => setPage(page + 1)}
          >
            Next
          </button>
        </div>
      )}
    </div>
  );
}

function Heading<Row>({
  column,
  sort,
  onSort,
}: {
  column: Column<Row>;
  sort: string;
  onSort: (sort: string) => void;
}) {
  const { title, numeric } = column;
  const order = sort === title ? "ascending" : sort === `-${title}` ? "descending" : undefined;
  const isDownNext = order ? order === "ascending" : numeric;
  return (
    <th aria-sort={order} className={numeric ? "number" : undefined}>
      <button type="button" onClick={() => onSort(isDownNext ? `-${title}` : title)}>
        {title}
        {order === "ascending" && <ArrowUp size={12} aria-hidden />}
        {order === "descending" && <ArrowDown size={12} aria-hidden />}
      </button>
    </th>
  );
}

function cellOf<Row>(row: Row, column: Column<Row>): ReactNode {
  const content = column.render ? column.render(row) : column.value(row);
  if (content == null || content === UNKNOWN) return <span className="unseen">{UNKNOWN}</span>;
  if (typeof content === "boolean") return content ? "yes" : "no";
  return typeof content === "number" ? count(content) : content;
}

function filtered<Row>(rows: Row[], columns: Column<Row>[], filter: string): Row[] {
  const wanted = filter.toLowerCase().split(/\s+/).filter(Boolean);
  if (!wanted.length) return rows;
  return rows.filter((row) => {
    const text = columns.map((column) => column.value(row) ?? "").join("\n");
    return wanted.every((word) => text.toLowerCase().includes(word));
  });
}

function sorted<Row>(rows: Row[], columns: Column<Row>[], sort: string): Row[] {
  const column = columns.find(({ title }) => sort === title || sort === `-${title}`);
  if (!column) return rows;
  const sign = sort === column.title ? 1 : -1;
  return rows.toSorted((one, other) => {
    const [a, b] = [column.value(one), column.value(other)];
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a}`, `${b}`));
  });
}
