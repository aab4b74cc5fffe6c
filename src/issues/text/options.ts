import type { Config, RepoConfig } from '../../config/config.js';
import type { EarlierIssue } from '../../model/issue.js';
import type { RunSource } from '../../model/source.js';

export type TextOptions = {
  config: Config;
  repo: RepoConfig;
  /** For the links to runs. */
  sources: RunSource[];
  /** False for a private bucket: of what the logs hold, only the names of tests and suites are shown. */
  quoteLogs: boolean;
  /** Issues that name the same test. Absent when the tracker has not been searched. */
  earlierIssues?: EarlierIssue[] | undefined;
  /** The closed issue whose place this one takes. */
  supersedes?: number | undefined;
  /** Adds the Prow commands that label the issue, for an account that may not set labels. */
  labelCommands?: boolean | undefined;
  /** Titles of other flakes' issues, from which this one's must differ. */
  takenTitles?: ReadonlySet<string> | undefined;
};
