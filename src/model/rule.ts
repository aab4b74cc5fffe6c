/** A maintainer's correction of the grouping. It applies to a failure that matches every pattern that it has. */
export type Rule = {
  name?: RegExp | undefined;
  message?: RegExp | undefined;
  job?: RegExp | undefined;
  pr?: number | undefined;
} & (
  | { action: 'ignore' }
  /** Matching failures never share a flake with others. */
  | { action: 'apart' }
  /** Matching failures form one flake, which this issue covers. */
  | { action: 'issue'; issue: number }
);
