import { NameCertainty, type TestName, type TestResult } from '../test-result.js';

export const SUITE_NODE = /(?:(?:Synchronized|Report)?(?:Before|After)Suite|DeferCleanup \(Suite\))/.source;
export const SPEC_NODE =
  /(?:It|Measurement|(?:Just|Report)?(?:Before|After)Each|(?:Before|After)All|DeferCleanup(?: \((?:Each|All)\))?)/
    .source;
export const NODE = `(?:${SUITE_NODE}|${SPEC_NODE})`;

const NODE_MARKER = new RegExp(`(?<=^|\\s)(?:TOP-LEVEL )?\\[(${SPEC_NODE})\\](?=\\s|$)`, 'g');
const STARTS_WITH_SUITE_NODE = new RegExp(`^\\[(${SUITE_NODE})\\]`);

/** Kubernetes and OpenShift write these into a spec's text. */
const TEXT_TAG = /^(?:(?:Node)?Conformance|LinuxOnly|(?:Suite|Skipped|apigroup|test_id|rfe_id|(?:Node)?Feature):.*)$/;
const VERSION_CONSTRAINT = / \[(?:[\w-]{1,50}: \[)?[<>=~^]{1,2} ?v?\d[^[\]]{0,100}\]{1,2}$/;

export type SpecTitle = TestName & { node: string | null };

type TitleOptions = {
  /** Ginkgo v1 has none. */
  hasLabels: boolean;
  /** Whether the failed node is marked within the text, as in `Outer [BeforeEach] inner`. */
  isMarked: boolean;
  /** The `It`'s own text, where a timeline shows it. */
  leafText?: string | null;
};

/** A spec's name and labels from its title: one text for the whole spec, or one for each container. */
export function parseTitle(texts: string[], { hasLabels, isMarked, leafText }: TitleOptions): SpecTitle {
  const suiteNode = STARTS_WITH_SUITE_NODE.exec(texts[0] ?? '')?.[1];
  // Ginkgo v1 repeats the node: `[BeforeSuite] BeforeSuite`.
  if (suiteNode && !hasLabels) return { name: `[${suiteNode}]`, node: suiteNode };
  const parts = texts.map((text, index) =>
    hasLabels ? splitLabels(text, index === texts.length - 1 ? leafText : null) : { name: text },
  );
  const title = parts.map(({ name }) => name).join(' ');
  const markers = isMarked && !suiteNode ? [...title.matchAll(NODE_MARKER)] : [];
  // Ginkgo's marker follows any that a container's text holds by chance, and precedes any in the spec's own.
  const marker = markers.find((each) => each[1] === 'It') ?? markers[0];
  const isGuess = parts.some(({ certainty }) => certainty !== undefined);
  const guessed = parts.length > 1 ? NameCertainty.guessedByContainer : NameCertainty.guessed;
  return {
    name: marker ? withoutWord(title, marker.index, marker[0].length) : title,
    labels: [...new Set(parts.flatMap(({ labels }) => labels ?? []))],
    certainty: isGuess ? guessed : undefined,
    node: suiteNode ?? marker?.[1] ?? null,
  };
}

function withoutWord(text: string, index: number, length: number): string {
  return index === 0 ? text.slice(length + 1) : text.slice(0, index - 1) + text.slice(index + length);
}

export function hasNodeMarker(text: string): boolean {
  return text.search(NODE_MARKER) >= 0 || STARTS_WITH_SUITE_NODE.test(text);
}

function splitLabels(printed: string, leafText?: string | null): TestName {
  const title = printed.trimEnd();
  if (!title.endsWith(']')) return { name: title };
  const leaf = leafText?.trim();
  if (leaf && title.endsWith(leaf) && !title.endsWith(`${leaf} ${leaf}`)) return { name: title };
  const text = title.replace(VERSION_CONSTRAINT, '');
  const start = text.lastIndexOf(' [');
  const list = text.slice(start + 2, -1);
  if (start < 1 || !/^[^[\]&|!()/]+\]$/.test(text.slice(start + 2)) || hasNodeMarker(`[${list}]`))
    return { name: text };
  const name = text.slice(0, start).trimEnd();
  const labels = list.split(', ');
  if (labels.some((label) => label.includes(',') || label !== label.trim())) return { name: text };
  if (leaf && name.endsWith(leaf)) return { name, labels };
  const certainty = NameCertainty.guessed;
  return labels.length === 1 && readsAsText(list, name) ? { name: text, certainty } : { name, labels, certainty };
}

/** Where a tag is a label too, Kubernetes prints it twice. */
function readsAsText(tag: string, before: string): boolean {
  if (before.includes(`[${tag}]`)) return false;
  return (
    TEXT_TAG.test(tag) || /^[A-Z]\w* [A-Z]/.test(tag) || (/^[A-Z]/.test(tag) && /^\[(?:sig-|k8s\.io)/.test(before))
  );
}

/** Replaces each guessed name by a surer reading of the same title, if there is just one. */
export function correctNames(results: TestResult[]): TestResult[] {
  if (results.every(({ certainty }) => certainty === undefined)) return results;
  const certaintyOf = ({ certainty }: TestResult): number => certainty ?? NameCertainty.exact;
  const titles = results.map(anyReadingOf);
  const surest = new Map<string, { result: TestResult; isAlone: boolean }>();
  for (const [index, result] of results.entries()) {
    const title = titles[index] ?? '';
    const known = surest.get(title);
    if (!known || certaintyOf(result) > certaintyOf(known.result)) surest.set(title, { result, isAlone: true });
    else if (certaintyOf(result) === certaintyOf(known.result)) known.isAlone &&= result.name === known.result.name;
  }
  return results.map((result, index) => {
    const best = surest.get(titles[index] ?? '');
    if (!best?.isAlone || certaintyOf(best.result) <= certaintyOf(result)) return result;
    const { name, labels, certainty } = best.result;
    return { ...result, name, labels, certainty };
  });
}

/** The same for every way of dividing a title's brackets into text and labels. */
function anyReadingOf({ name, labels = [] }: TestResult): string {
  const tags = new Set(labels);
  const words = name.replace(/ ?\[([^[\]]*)\]/g, (_, list: string) => {
    for (const tag of list.split(', ')) tags.add(tag);
    return '';
  });
  return [words.trim(), ...[...tags].sort()].join('\n');
}
