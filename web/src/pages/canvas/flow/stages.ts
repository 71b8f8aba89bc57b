/** The order of things from sources to consumers. */

/** From each node to those that it feeds, with the number of edges. */
export type Weights<T> = Map<T, Map<T, number>>;

export function weigh<T>(weights: Weights<T>, from: T, to: T, weight = 1): void {
  const targets = weights.get(from) ?? new Map<T, number>();
  weights.set(from, targets.set(to, (targets.get(to) ?? 0) + weight));
}

/**
 * Each linked node's stage, from 0: one past the last that feeds it, and at least `least`.
 * A circle is cut at its lightest edge. What nothing feeds stands just before the first that it feeds.
 */
export function stagesOf<T>(weights: Weights<T>, least?: (node: T) => number): Map<T, number> {
  const waiting: Weights<T> = new Map();
  for (const [from, targets] of weights) {
    for (const [to, weight] of targets) {
      if (from === to) continue;
      if (!waiting.has(from)) waiting.set(from, new Map());
      weigh(waiting, to, from, weight);
    }
  }
  const feeders = (node: T) => waiting.get(node) as Map<T, number>;
  const sources = [...waiting.keys()].filter((node) => !feeders(node).size);
  const stages = new Map([...waiting.keys()].map((node) => [node, least?.(node) ?? 0]));
  const stage = (node: T) => stages.get(node) as number;
  const ready = [...sources];
  const release = (from: T, to: T) => waiting.get(to)?.delete(from) && (feeders(to).size || ready.push(to));
  while (waiting.size) {
    const node = ready.pop();
    if (node === undefined) {
      release(...lightestOfACircle(waiting));
      continue;
    }
    waiting.delete(node);
    for (const to of weights.get(node)?.keys() ?? []) {
      if (waiting.get(to)?.has(node)) stages.set(to, Math.max(stage(to), stage(node) + 1));
      release(node, to);
    }
  }
  for (const source of sources) {
    const fed = [...(weights.get(source)?.keys() ?? [])].filter((to) => to !== source);
    stages.set(source, fed.reduce((first, to) => Math.min(first, stage(to)), Infinity) - 1);
  }
  return stages;
}

/** Every node here waits for another, so going upstream must come round. */
function lightestOfACircle<T>(waiting: Weights<T>): [T, T] {
  const path = new Map<T, [T, number]>();
  let node = waiting.keys().next().value as T;
  while (!path.has(node)) {
    const step = waiting.get(node)?.entries().next().value as [T, number];
    path.set(node, step);
    node = step[0];
  }
  const circle = [...path].slice([...path.keys()].indexOf(node));
  const [to, [from]] = circle.reduce((least, each) => (each[1][1] < least[1][1] ? each : least));
  return [from, to];
}
