import { Code } from "./Code";
import { plainly } from "./wording";

// A line for lakegraph.toml at the end of a sentence.
const TO_COPY = /(?<=lakegraph\.toml: ).+/;

export const isGrant = (line: string) => line.startsWith("GRANT ");

/** What would settle an unknown answer. A step may have several lines, and the grants are copied as one. */
export function Steps({ steps }: { steps: string[] }) {
  const lines = [...new Set(steps.flatMap((step) => step.split("\n")))];
  if (!lines.length) return null;
  return (
    <ul className="stack tight">
      {lines.some(isGrant) && (
        <li>
          <Code text={lines.filter(isGrant).join("\n")} />
        </li>
      )}
      {lines
        .filter((line) => !isGrant(line))
        .map((line) => {
          const code = TO_COPY.exec(line);
          return (
            <li key={line} className="stack tight">
              <p className="prose">{plainly(line.slice(0, code?.index))}</p>
              {code && <Code text={code[0]} />}
            </li>
          );
        })}
    </ul>
  );
}
