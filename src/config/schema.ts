import { z } from 'zod';
import type { Rule } from '../model/rule.js';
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

const rule = z
  .strictObject({
    name: pattern.optional(),
    message: pattern.optional(),
    job: pattern.optional(),
    pr: z.int().positive().optional(),
    ignore: z.literal(true).optional(),
    apart: z.literal(true).optional(),
    issue: z.int().positive().optional(),
  })
  .refine(({ name, message, job, pr }) => name ?? message ?? job ?? pr, 'needs one of name, message, job or pr')
  .refine(
    ({ ignore, apart, issue }) => [ignore, apart, issue].filter(Boolean).length === 1,
    'needs exactly one of "ignore: true", "apart: true" or "issue: NUMBER"',
  )
  .transform(({ ignore, apart: _, issue, ...match }): Rule => {
    if (issue) return { ...match, action: 'issue', issue };
    return { ...match, action: ignore ? 'ignore' : 'apart' };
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
  min_failures: z.int().min(1).default(2),
  max_open: count.default(20),
  max_per_day: count.default(5),
  headings: headings.prefault({}),
  pr_comments: z.boolean().default(false),
  former_accounts: z.array(z.string().min(1)).default([]),
});

const repo = z.strictObject({
  repo: repoName,
  jobs: z.array(z.string().regex(/^[^/\s]+$/, 'must be a job name or glob, with no slash or space')).default([]),
  issues: issues.prefault({}),
  rules: z.array(rule).default([]),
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

export const configSchema = z.strictObject({
  prow,
  repos: z
    .array(repo)
    .min(1)
    .refine((all) => new Set(all.map((each) => each.repo.toLowerCase())).size === all.length, 'lists a repo twice'),
  dashboard_url: webAddress.optional(),
  public: z.boolean().optional(),
  // A verdict looks back 30 days, and 14 more from the last failure for the old rate.
  retention_days: z.int().min(45).default(90),
});

export type Config = z.output<typeof configSchema>;
export type RepoConfig = Config['repos'][number];
export type IssuesConfig = RepoConfig['issues'];
