export interface Stack {
  label: string;
  total: string;
  note?: string;
  parts: { name: string; value: number }[];
}

const COLOURS = ["data", "work", "compute", "consumer", "ai", "sharing"].map((name) => `var(--${name})`);
const REST = { name: "All others", colour: "var(--line-strong)" };
const PLOT_HEIGHT = 140;

interface Props {
  stacks: Stack[];
  chosen?: string;
  text: (value: number) => string;
  onChoose: (label: string) => void;
}

/** A column for each period. The largest series have colours, and the rest share one. */
export function StackedBars({ stacks, chosen, text, onChoose }: Props) {
  const totals = new Map<string, number>();
  for (const { name, value } of stacks.flatMap(({ parts }) => parts))
    totals.set(name, (totals.get(name) ?? 0) + value);
  const named = [...totals]
    .toSorted(([, a], [, b]) => b - a)
    .slice(0, COLOURS.length)
    .map(([name], index) => ({ name, colour: COLOURS[index] }));
  const series = totals.size > named.length ? [...named, REST] : named;
  const sizes = ({ parts }: Stack) =>
    series.map((each) =>
      parts
        .filter(({ name }) => (each === REST ? !named.some((one) => one.name === name) : name === each.name))
        .reduce((sum, { value }) => sum + value, 0),
    );
  const height = (stack: Stack) => sizes(stack).reduce((sum, size) => sum + Math.max(size, 0), 0);
  const tallest = Math.max(...stacks.map(height), Number.MIN_VALUE);
  const pixels = (stack: Stack) => (PLOT_HEIGHT * height(stack)) / tallest;
  return (
    <div className="stack">
      <div className="stacked">
        {stacks.map((stack) => (
          <button
            key={stack.label}
            type="button"
            aria-pressed={stack.label === chosen}
            onClick={() => onChoose(stack.label)}
          >
            <strong style={{ marginTop: PLOT_HEIGHT - pixels(stack) }}>{stack.total}</strong>
            <span className="column" aria-hidden style={{ height: pixels(stack) }}>
              {sizes(stack).map(
                (size, index) =>
                  size > 0 && (
                    <i
                      key={index}
                      title={`${series[index]?.name}: ${text(size)}`}
                      style={{ flexGrow: size / height(stack), background: series[index]?.colour }}
                    />
                  ),
              )}
            </span>
            <span>{stack.label}</span>
            <span className="muted small">{stack.note}</span>
          </button>
        ))}
      </div>
      <ul className="legend small">
        {series.map(({ name, colour }, index) => (
          <li key={index}>
            <span>
              <i style={{ background: colour }} /> {name}
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}
