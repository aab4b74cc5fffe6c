/** A Ginkgo spec, Go test or JUnit case. */
export type TestRef = {
  /** No `[It]`, suite name or label list. A suite node is `[BeforeSuite]`; a Go test is `TestName/sub_test`. */
  name: string;
  /** The Ginkgo suite, Go package or JUnit class, as the run printed it. */
  suite: string | null;
};

/** What makes two results belong to one test. */
export type TestIdentity = {
  name: string;
  /** The suite without its version, for names that are not unique. Otherwise, or when unknown, empty. */
  scope: string;
};

const SUITE_NODE = /^\[(?:Synchronized|Report)?(?:Before|After)Suite\]|^\[DeferCleanup \(Suite\)\]/;

export function isSuiteNode(name: string): boolean {
  return SUITE_NODE.test(name);
}

/** A spec's sentence is unique in a repo. An identifier such as `TestReconcile` recurs in many packages. */
function needsScope(name: string): boolean {
  return isSuiteNode(name) || !/\s/.test(name);
}

/** `End To End Suite: kindest/node:v1.35.0` → `End To End Suite`. A package path or class name stays whole. */
export function suiteWithoutVersion(suite: string): string {
  const words = suite.trim().split(/\s+/);
  if (words.length === 1) return suite.trim();
  return words
    .filter((word) => !/\d\.\d/.test(word))
    .join(' ')
    .replace(/ ?[:,-]$/, '');
}

export function identityOf({ name, suite }: TestRef): TestIdentity {
  return { name, scope: suite && needsScope(name) ? suiteWithoutVersion(suite) : '' };
}

/** Packages compare by path suffix, and an unknown scope matches any. */
export function isSameScope(a: string, b: string): boolean {
  return a === '' || b === '' || a === b || a.endsWith(`/${b}`) || b.endsWith(`/${a}`);
}
