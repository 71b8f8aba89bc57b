import { Code } from "./Code";

// A GRANT, or a line for lakegraph.toml at the end of a sentence.
const TO_COPY = /^GRANT .*|(?<=lakegraph\.toml: ).+/;

/** What would settle an unknown answer. A step may have several lines. */
export function Steps({ steps }: { steps: string[] }) {
  return (
    <ul className="stack tight">
      {[...new Set(steps.flatMap((step) => step.split("\n")))].map((line) => {
        const code = TO_COPY.exec(line);
        const words = line.slice(0, code?.index).trim();
        return (
          <li key={line} className="stack tight">
            {words && <p className="prose">{words}</p>}
            {code && <Code text={code[0]} />}
          </li>
        );
      })}
    </ul>
  );
}
