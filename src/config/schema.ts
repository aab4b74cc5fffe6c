import { z } from 'zod';
import { DEFAULT_BUDGET_MB } from '../model/explanation.js';
import type { Conditions, Rule } from '../model/rule.js';
import { QUIET_DAYS, WINDOW_DAYS } from '../model/thresholds.js';
import { compilePattern } from './pattern.js';

const repoName = z.string().regex(/^[\w.-]+\/[\w.-]+$/, 'must look like owner/name');
const webAddress = z
  .url({ protocol: /^https?$/, error: 'must be an http(s) URL' })
  .transform((url) => url.replace(/\/+$/, ''));
const count = z.int().min(0);

const pattern = z
  .string()
  .min(1)
  .transform((source, context) => {
    try {
      return compilePattern(source);
    } catch (error) {
      context.addIssue({ code: 'custom', message: (error as SyntaxError).message });
      return z.NEVER;
    }
  });

/** A plain `file` or `file:line` means just that, in any folder. As a pattern, `a_test.go:6` would match `data_test.go:63`. */
const location = z
  .string()
  .transform((given) =>
    /^[\w./-]+\.\w+(?::\d+)?$/.test(given)
      ? `(?:^|/)${given.replaceAll('.', '\\.')}${given.includes(':') ? '$' : ':'}`
      : given,
  )
  .pipe(pattern);

const GITHUB_ISSUE = /^https?:\/\/(?:www\.)?github\.com\/([\w.-]+\/[\w.-]+)\/issues\/(\d{1,9})(?:[/?#]|$)/i;
const BAD_ISSUE = 'must be a number, owner/name#1 or an http(s) URL';

/** A number, or else a URL. */
const issueReference = z.union([z.int32().positive(), z.string()], BAD_ISSUE).transform((given, context) => {
  if (typeof given === 'number') return given;
  const [, repo, number] =
    GITHUB_ISSUE.exec(given.trim()) ?? /^([\w.-]+\/[\w.-]+)?#([1-9]\d{0,8})$/.exec(given.trim()) ?? [];
  if (number) return repo ? `https://github.com/${repo}/issues/${number}` : Number(number);
  if (/^https?:\/\/\S{1,400}$/i.test(given.trim()) && URL.canParse(given)) return new URL(given).href;
  context.addIssue({ code: 'custom', message: BAD_ISSUE });
  return z.NEVER;
});

const rule = z
  .strictObject({
    name: pattern.optional(),
    message: pattern.optional(),
    location: location.optional(),
    job: pattern.optional(),
    pr: z.int().positive().optional(),
    ignore: z.literal(true).optional(),
    apart: z.literal(true).optional(),
    issue: issueReference.optional(),
    quarantine: z.literal(true).optional(),
  })
  .refine(
    ({ name, message, location, job, pr }) => name ?? message ?? location ?? job ?? pr,
    'needs one of name, message, location, job or pr',
  )
  .refine(
    ({ ignore, apart, issue, quarantine }) =>
      [ignore, apart, issue].filter(Boolean).length === 1 || (quarantine && !ignore && !(apart && issue)),
    'needs exactly one of "ignore: true", "apart: true" or "issue: NUMBER", or "quarantine: true"',
  )
  .refine(
    ({ quarantine, ignore, pr }) => !quarantine || !(ignore ?? pr),
    '"quarantine: true" goes with neither ignore nor pr',
  )
  .transform(({ ignore, apart, issue, quarantine, ...match }): { grouping: Rule[]; quarantine: Conditions[] } => {
    const action: Rule = issue
      ? { ...match, action: 'issue', issue }
      : { ...match, action: ignore ? 'ignore' : 'apart' };
    return { grouping: (issue ?? ignore ?? apart) ? [action] : [], quarantine: quarantine ? [match] : [] };
  });

const headings = z.strictObject({
  test: z.string().min(1).default('Which test is flaking?'),
  runs: z.string().min(1).default('Link to failed CI job or steps to reproduce locally'),
  message: z.string().min(1).default('Failure message or logs'),
  notes: z.string().min(1).default('Anything else we need to know?'),
});

const issues = z.strictObject({
  mode: z.enum(['draft', 'file']).default('draft'),
  repo: repoName.optional(),
  labels: z.array(z.string().min(1)).default(['kind/flake']),
  broken_labels: z.array(z.string().min(1)).default(['kind/failing-test']),
  quarantine_label: z.string().min(1).default('flake/quarantined'),
  min_failures: z.int().min(1).default(2),
  max_open: count.default(20),
  max_per_day: count.default(5),
  infrastructure: z.boolean().default(true),
  headings: headings.prefault({}),
  pr_comments: z.boolean().default(false),
  board: z.boolean().default(false),
  former_accounts: z.array(z.string().min(1)).default([]),
});

const prow = z.strictObject({
  url: webAddress,
  bucket: z
    .string()
    .regex(/^(gs:\/\/[a-z0-9][\w.-]*\/?|file:\/\/.+)$/, 'must be gs://BUCKET or file:///a/local/copy')
    .transform((url) => url.replace(/\/$/, '')),
  bucket_aliases: z.array(z.string().regex(/^[a-z0-9][\w.-]*$/, 'must be a bare bucket name')).default([]),
  path_prefix: z
    .string()
    .default('')
    .transform((prefix) => prefix.split('/').filter(Boolean).join('/')),
  artifacts_url: webAddress.optional(),
});

/** People copy a workflow's whole path. */
const workflow = z
  .string()
  .transform((glob) => glob.replace(/^(!?)\.github\/workflows\//, '$1'))
  .refine((glob) => /^[^/]+(?:\.ya?ml|[*}])$/.test(glob), "must be a workflow's file name or a glob, such as e2e.yml");

const actions = z.strictObject({
  workflows: z.array(workflow).min(1),
  branches: z.array(z.string().min(1)).default(['main', 'master', 'release', 'release-{,v}[0-9]*', 'release/**']),
});

const explain = z.strictObject({
  budget_mb: z.number().min(0).default(DEFAULT_BUDGET_MB),
  runs_per_day: count.default(50),
  mention_owners: z.boolean().default(false),
});

const BAD_COMMAND = 'must be one line that holds {args}';
const ginkgoCommand = z.string().regex(/^[^\n]*\{args\}[^\n]*$/, BAD_COMMAND);
const ginkgoCommands = z.union(
  [ginkgoCommand, z.record(z.string(), ginkgoCommand)],
  `${BAD_COMMAND}, or a map from folders to such lines`,
);

const repo = z.strictObject({
  repo: repoName,
  former_names: z.array(repoName).default([]),
  jobs: z.array(z.string().regex(/^[^/\s]+$/, 'must be a job name or glob, with no slash or space')).default([]),
  prow: prow.optional(),
  actions: actions.optional(),
  upstream: repoName.optional(),
  ginkgo_command: ginkgoCommands.optional(),
  junit: z.enum(['sample', 'all']).default('sample'),
  issues: issues.prefault({}),
  explain: explain.prefault({}),
  rules: z.array(rule).default([]),
});

/**
 * Sets apart the rules that quarantine, which have no bearing on the grouping. An issue of the repo's own tracker is the
 * same issue, however a rule spells it.
 */
function withRulesSorted(
  given: z.output<typeof repo>,
): Omit<z.output<typeof repo>, 'rules'> & { rules: Rule[]; quarantineRules: Conditions[] } {
  const tracker = (given.issues.repo ?? given.repo).toLowerCase();
  const rules = given.rules
    .flatMap(({ grouping }) => grouping)
    .map((each) => {
      const [, name, number] = (each.action === 'issue' && GITHUB_ISSUE.exec(String(each.issue))) || [];
      return name?.toLowerCase() === tracker ? { ...each, issue: Number(number) } : each;
    });
  return { ...given, rules, quarantineRules: given.rules.flatMap(({ quarantine }) => quarantine) };
}

const file = z.strictObject({
  prow: prow.optional(),
  repos: z
    .array(repo.transform(withRulesSorted))
    .min(1)
    .refine((all) => new Set(all.map((each) => each.repo.toLowerCase())).size === all.length, 'lists a repo twice')
    .refine((all) => {
      const former = all.flatMap((each) => each.former_names.map((name) => name.toLowerCase()));
      return new Set(former).size === former.length && !all.some((each) => former.includes(each.repo.toLowerCase()));
    }, 'has a former name that is also a present one, or that stands twice'),
  dashboard_url: webAddress.optional(),
  public: z.boolean().optional(),
  // A verdict looks back a quiet period, and a window more from the last failure for the old rate.
  retention_days: z
    .int()
    .min(QUIET_DAYS + WINDOW_DAYS + 1)
    .default(90),
});

export const configSchema = file.superRefine((config, context) => {
  for (const [index, { repo, prow, actions, jobs, upstream, issues }] of config.repos.entries()) {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: ['repos', index, key], message });
    if (!(prow ?? config.prow) && (!actions || jobs.length > 0)) {
      refuse(
        'prow',
        `is required, here or at the top, ${actions ? 'for its "jobs"' : 'unless the repo has "actions"'}`,
      );
    }
    const ours = [...issues.labels, ...issues.broken_labels].map((label) => label.toLowerCase());
    if (ours.includes(issues.quarantine_label.toLowerCase()))
      refuse('issues', 'quarantine_label must not be among the labels that Flakehound sets itself');
    if (upstream?.toLowerCase() === repo.toLowerCase()) refuse('upstream', 'must be another repo');
  }
});

export type ProwConfig = z.output<typeof prow>;
export type ActionsConfig = z.output<typeof actions>;
export type Config = z.output<typeof configSchema>;
export type RepoConfig = Config['repos'][number];
export type IssuesConfig = RepoConfig['issues'];
