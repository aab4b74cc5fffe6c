import { type Assertion, isCompatible, knownParts } from './assertions.js';
import { bucketsOf } from './buckets.js';
import { AT_LINE, type Fingerprint } from './fingerprint.js';
import { spotsOf } from './lines.js';
import type { SeenFingerprint } from './seen-fingerprint.js';
import { tableOf, withoutParameters } from './variants.js';

/** An error of no known kind is taken for one cause once this many tests have met it. */
const WIDESPREAD = 3;
/** A line says less than an error does. */
const WIDESPREAD_AT_LINE = 5;
/** Bounds the work on a test whose every message differs. Sorting puts similar ones side by side. */
const MAX_COMPARED = 50;

/** `isAnchored`, of a root: its flake holds a fingerprint that does not rest on one author. */
type Node = SeenFingerprint & { hash: string; parent: Node | null; isAnchored: boolean };
type Join = (nodes: readonly Node[]) => void;

function rootOf(node: Node): Node {
  let root = node;
  while (root.parent) root = root.parent;
  if (root !== node) node.parent = root;
  return root;
}

const unite: Join = (nodes) => {
  const [first, ...others] = new Set(nodes.map(rootOf));
  if (!first) return;
  for (const other of others) {
    other.parent = first;
    first.isAnchored ||= other.isAnchored;
  }
};

/** Joins what one author has shown to a flake, but never two anchored flakes to each other. */
const attach: Join = (nodes) => {
  const roots = nodes.map(rootOf);
  const anchor = roots.find(({ isAnchored }) => isAnchored);
  unite(roots.filter((root) => root === anchor || !root.isAnchored));
};

/** The keys under which a fingerprint meets the only others that it can be joined with. */
export function keysOf({ kind, test, cause, issue }: Fingerprint): { test: string | null; cause: string | null } {
  return {
    test: test === null ? null : `${kind} ${withoutParameters(test)}`,
    cause: issue === null ? cause && `${kind} ${cause}` : cause,
  };
}

/**
 * Joins the failures of one test at one assertion. A failure that says less than others, down to nothing, joins them
 * only if all that it fits are one flake: it must not weld two assertions together.
 */
function joinAssertions(nodes: readonly Node[], join: Join): void {
  const spots = spotsOf(nodes);
  const entries = nodes.flatMap((node) => {
    const { assertion } = node.fingerprint;
    return assertion ? [{ node, assertion, known: knownParts(assertion), order: orderOf(assertion) + node.hash }] : [];
  });
  type Entry = (typeof entries)[number];
  const fit = (a: Entry, b: Entry): boolean =>
    isCompatible(a.assertion, b.assertion) &&
    (!spots.has(a.node) || !spots.has(b.node) || spots.get(a.node) === spots.get(b.node));
  entries.sort((a, b) => b.known - a.known || (a.order < b.order ? -1 : 1));
  const fuller: Entry[] = [];
  for (const level of bucketsOf(entries, ({ known }) => known).values()) {
    level.forEach((entry, index) => {
      const peers = level.slice(Math.max(0, index - MAX_COMPARED), index);
      join([entry.node, ...peers.filter((peer) => fit(entry, peer)).map((peer) => peer.node)]);
    });
    const candidates = fuller.slice(0, 4 * MAX_COMPARED);
    for (const alike of bucketsOf(level, ({ node }) => rootOf(node)).values()) {
      const fitting = candidates.filter((other) => alike.some((entry) => fit(entry, other)));
      // A test's own flake is likelier than an error that goes round.
      const own = fitting.filter(({ node }) => node.fingerprint.cause?.startsWith(AT_LINE) ?? true);
      const roots = new Set((own.length > 0 ? own : fitting).map(({ node }) => rootOf(node)));
      if (roots.size === 1) join([...roots, ...alike.map(({ node }) => node)]);
    }
    for (const entry of level) fuller.push(entry);
  }
}

function orderOf({ text, error, type, relation, expected }: Assertion): string {
  return [text, error, type, relation, expected].join('|');
}

function isWidespread(nodes: readonly Node[]): boolean {
  const tests = nodes.map(({ fingerprint }) => fingerprint.test);
  if (nodes[0]?.fingerprint.cause?.startsWith(AT_LINE)) return new Set(tests).size >= WIDESPREAD_AT_LINE;
  // The cases of one table count as one test.
  return tests.includes(null) || new Set(tests.map((test) => test && tableOf(test))).size >= WIDESPREAD;
}

/** Rows of one table of specs that meet the same error fail alike. At a mere line, their `kin` tells whether they do. */
function tableWithError({ fingerprint: { test, cause } }: Node): string | null {
  return test?.includes(' ') && !cause?.startsWith(AT_LINE) ? tableOf(test) : null;
}

function joinCause(nodes: readonly Node[], join: Join): void {
  if (!isWidespread(nodes)) {
    for (const related of bucketsOf(nodes, ({ fingerprint }) => fingerprint.kin).values()) join(related);
    for (const rows of bucketsOf(nodes, tableWithError).values()) join(rows);
    return;
  }
  const authors = [...bucketsOf(nodes, ({ soleAuthor }) => soleAuthor).keys()].slice(0, MAX_COMPARED);
  const needsNoAuthor = authors.every((author) => isWidespread(nodes.filter((node) => node.soleAuthor !== author)));
  (needsNoAuthor ? unite : join)(nodes);
}

function joinAll(nodes: readonly Node[], join: Join): void {
  // Assertions come first, so that what happens within one test never depends on another.
  for (const ofTest of bucketsOf(nodes, ({ fingerprint }) => keysOf(fingerprint).test).values()) {
    if (ofTest.length > 1) joinAssertions(ofTest, join);
  }
  for (const ofCause of bucketsOf(nodes, ({ fingerprint }) => keysOf(fingerprint).cause).values()) {
    if (ofCause.length > 1) joinCause(ofCause, join);
  }
}

/**
 * Splits fingerprints, given by their hashes, into flakes: lists of hashes, each sorted. The result depends on the set
 * alone, and is the same for any part of it that holds all the fingerprints under each of its keys.
 */
export function partition(seen: ReadonlyMap<string, SeenFingerprint>): string[][] {
  const nodes = [...seen].map(
    ([hash, { fingerprint, soleAuthor, commits }]): Node => ({
      hash,
      fingerprint,
      soleAuthor,
      commits,
      parent: null,
      isAnchored: soleAuthor === null,
    }),
  );
  nodes.sort((a, b) => (a.hash < b.hash ? -1 : 1));
  const anchored = nodes.filter(({ isAnchored }) => isAnchored);
  joinAll(anchored, unite);
  if (anchored.length < nodes.length) joinAll(nodes, attach);
  return [...bucketsOf(nodes, rootOf).values()].map((members) => members.map(({ hash }) => hash));
}
