/** A regular expression. `source` is JavaScript's spelling of it, and stands in stored fingerprints. */
export type Pattern = { source: string; test: (text: string) => boolean };

/** A maintainer's correction of the grouping. It applies to a failure that matches every pattern that it has. */
export type Rule = {
  name?: Pattern | undefined;
  message?: Pattern | undefined;
  location?: Pattern | undefined;
  job?: Pattern | undefined;
  pr?: number | undefined;
} & (
  | { action: 'ignore' }
  /** Matching failures never share a flake with others. */
  | { action: 'apart' }
  /** Matching failures form one flake, which this issue covers: a number in the repo's own tracker, or else a URL. */
  | { action: 'issue'; issue: number | string }
);
