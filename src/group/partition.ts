import { type Assertion, isCompatible, knownParts } from './assertions.js';
import { bucketsOf } from './buckets.js';
import type { Fingerprint } from './fingerprint.js';

/** An error of no known kind is taken for one cause once this many tests have met it. */
const WIDESPREAD = 3;
/** Bounds the work on a test whose every message differs. Sorting puts similar ones side by side. */
const MAX_COMPARED = 50;

type Node = { hash: string; fingerprint: Fingerprint; parent: Node | null };

function rootOf(node: Node): Node {
  let root = node;
  while (root.parent) root = root.parent;
  if (root !== node) node.parent = root;
  return root;
}

function join(nodes: readonly Node[]): void {
  const [first, ...others] = new Set(nodes.map(rootOf));
  for (const other of others) other.parent = first ?? null;
}

/** The keys under which a fingerprint meets the only others that it can be joined with. */
export function keysOf({ kind, test, cause, issue }: Fingerprint): { test: string | null; cause: string | null } {
  return {
    test: test === null ? null : `${kind} ${test}`,
    cause: issue === null ? cause && `${kind} ${cause}` : cause,
  };
}

/**
 * Joins the failures of one test at one assertion. A failure that says less than others, down to nothing, joins them
 * only if all that it fits are one flake: it must not weld two assertions together.
 */
function joinAssertions(nodes: readonly Node[]): void {
  const entries = nodes.flatMap((node) => {
    const { assertion } = node.fingerprint;
    return assertion ? [{ node, assertion, known: knownParts(assertion), order: orderOf(assertion) + node.hash }] : [];
  });
  entries.sort((a, b) => b.known - a.known || (a.order < b.order ? -1 : 1));
  const fuller: typeof entries = [];
  for (const level of bucketsOf(entries, ({ known }) => known).values()) {
    level.forEach(({ node, assertion }, index) => {
      const peers = level.slice(Math.max(0, index - MAX_COMPARED), index);
      join([...peers.filter((peer) => isCompatible(assertion, peer.assertion)).map((peer) => peer.node), node]);
    });
    const candidates = fuller.slice(0, 4 * MAX_COMPARED);
    for (const alike of bucketsOf(level, ({ node }) => rootOf(node)).values()) {
      const fitting = candidates.filter((other) =>
        alike.some(({ assertion }) => isCompatible(assertion, other.assertion)),
      );
      // A test's own flake is likelier than an error that goes round.
      const own = fitting.filter(({ node }) => node.fingerprint.cause === null);
      const roots = new Set((own.length > 0 ? own : fitting).map(({ node }) => rootOf(node)));
      if (roots.size === 1) join([...roots, ...alike.map(({ node }) => node)]);
    }
    for (const entry of level) fuller.push(entry);
  }
}

function orderOf({ text, error, type, relation, expected }: Assertion): string {
  return [text, error, type, relation, expected].join('|');
}

function joinCause(nodes: readonly Node[]): void {
  // The cases of one Go table count as one test.
  const tests = new Set(nodes.map(({ fingerprint }) => fingerprint.test?.replace(/^(\S+?)\/\S*$/, '$1')));
  const isCertain = tests.has(undefined) || tests.size >= WIDESPREAD;
  for (const kin of bucketsOf(nodes, ({ fingerprint }) => (isCertain ? 'all' : fingerprint.kin)).values()) join(kin);
}

/**
 * Splits fingerprints, given by their hashes, into flakes: lists of hashes, each sorted. The result depends on the set
 * alone, and is the same for any part of it that holds all the fingerprints under each of its keys.
 */
export function partition(fingerprints: ReadonlyMap<string, Fingerprint>): string[][] {
  const nodes = [...fingerprints].map(([hash, fingerprint]): Node => ({ hash, fingerprint, parent: null }));
  nodes.sort((a, b) => (a.hash < b.hash ? -1 : 1));
  // Assertions come first, so that what happens within one test never depends on another.
  for (const ofTest of bucketsOf(nodes, ({ fingerprint }) => keysOf(fingerprint).test).values()) {
    if (ofTest.length > 1) joinAssertions(ofTest);
  }
  for (const ofCause of bucketsOf(nodes, ({ fingerprint }) => keysOf(fingerprint).cause).values()) joinCause(ofCause);
  return [...bucketsOf(nodes, rootOf).values()].map((members) => members.map(({ hash }) => hash));
}
