import { createHmac, timingSafeEqual } from 'node:crypto';
import { Hono } from 'hono';
import { z } from 'zod';
import { findRepo, trackerKeyOf } from '../../config/config.js';
import { InputError } from '../../model/errors.js';
import { kindOf, RateLimitError, type RunSource, sourcesOfRepo } from '../../model/source.js';
import { workflowFile } from '../../sources/actions/urls.js';
import { runUrlOfStatus } from '../../sources/prow/events.js';
import { noteIssueEvent } from '../../tasks/sync-issues.js';
import { settleWork } from '../../tasks/work.js';
import type { AppEnv } from '../app-env.js';
import { problem, refusal } from '../problem.js';
import { acceptedRun, ignored } from './answers.js';
import { limitBody, parseJson } from './body.js';

type Services = AppEnv['Bindings'];

const fromRepo = z.object({ repository: z.object({ full_name: z.string() }) });
const issueEvent = fromRepo.extend({ issue: z.object({ number: z.int32(), pull_request: z.unknown().optional() }) });
const workflowRunEvent = fromRepo.extend({
  action: z.string(),
  workflow_run: z.object({ id: z.int().positive(), path: z.string().optional() }),
});

/** In line: WebCrypto's trip to another thread costs several times the hash. */
function verifySignature(secret: string | undefined, body: Buffer, signature: string | undefined): void {
  if (!secret) throw refusal(401, 'This route is off until GITHUB_WEBHOOK_SECRET is set.');
  if (!signature) throw refusal(401, 'There is no X-Hub-Signature-256 header. Give the webhook a secret.');
  const given = /^sha256=([0-9a-f]{64})$/.exec(signature)?.[1];
  if (!given || !timingSafeEqual(Buffer.from(given, 'hex'), createHmac('sha256', secret).update(body).digest())) {
    throw refusal(401, 'The signature does not match GITHUB_WEBHOOK_SECRET.');
  }
}

function payloadOf(body: string, contentType = ''): unknown {
  if (!contentType.toLowerCase().startsWith('application/x-www-form-urlencoded')) return parseJson(body);
  const payload = new URLSearchParams(body).get('payload');
  if (payload === null) throw new InputError('The body is form-encoded, but has no "payload" field.');
  return parseJson(payload);
}

async function onStatus({ context, accept }: Services, payload: unknown): Promise<Response> {
  const hint = runUrlOfStatus(payload);
  if ('ignored' in hint) return ignored(hint.ignored);
  // An organisation's hook reports all its repos; this saves reading their runs only to drop them.
  const repo = fromRepo.safeParse(payload).data?.repository.full_name;
  if (repo && !findRepo(context.config, repo)) return ignored(`The repo ${repo} is not configured.`);
  try {
    return acceptedRun(await accept(hint.url));
  } catch (error) {
    throw error instanceof InputError ? refusal(422, error.message) : error;
  }
}

async function onWorkflowRun({ context, accept }: Services, payload: unknown): Promise<Response> {
  const event = workflowRunEvent.safeParse(payload).data;
  if (!event) throw new InputError('The event lacks repository.full_name, action or workflow_run.id.');
  const repo = event.repository.full_name;
  if (event.action !== 'completed') return ignored('The run has not finished.');
  if (!findRepo(context.config, repo)?.actions) return ignored(`The repo ${repo} is not configured with "actions".`);
  const { id, path } = event.workflow_run;
  const workflow = path && workflowFile(path);
  const isWatched = (source: RunSource): boolean => kindOf(source.id) === 'actions' && source.watches(workflow ?? '');
  if (workflow && !sourcesOfRepo(context.sources, repo).some(isWatched)) return ignored(`${workflow} is not watched.`);
  try {
    return acceptedRun(await accept(`https://github.com/${repo}/actions/runs/${id}`));
  } catch (error) {
    if (error instanceof InputError) return ignored(error.message);
    if (error instanceof RateLimitError) return ignored(`${error.message}; polling will find the run.`);
    throw error;
  }
}

async function onIssue({ context, queue }: Services, payload: unknown): Promise<Response> {
  const event = issueEvent.safeParse(payload).data;
  if (!event) throw new InputError('The event lacks repository.full_name or issue.number.');
  if (event.issue.pull_request) return ignored('The event is about a pull request.');
  const tracker = event.repository.full_name;
  const repos = context.config.repos.filter((repo) => trackerKeyOf(repo) === tracker.toLowerCase());
  if (repos.length === 0) return ignored(`No configured repo keeps its issues in ${tracker}.`);
  await noteIssueEvent(context, tracker, event.issue.number);
  await queue.send(repos.map(({ repo }) => settleWork(repo)));
  return Response.json({ repo: tracker, issue: event.issue.number }, { status: 202 });
}

export const githubWebhook = new Hono<AppEnv>().post(
  '/webhooks/github',
  limitBody((reason) => problem(413, reason)),
  async (c) => {
    const body = Buffer.from(await c.req.arrayBuffer());
    verifySignature(c.env.context.env.GITHUB_WEBHOOK_SECRET, body, c.req.header('x-hub-signature-256'));
    const payload = payloadOf(body.toString(), c.req.header('content-type'));
    const event = c.req.header('x-github-event');
    switch (event) {
      case 'status':
        return onStatus(c.env, payload);
      case 'workflow_run':
        return onWorkflowRun(c.env, payload);
      case 'issues':
      case 'issue_comment':
        return onIssue(c.env, payload);
      case 'ping':
        return c.json({ pong: true });
      case undefined:
        throw new InputError('There is no X-GitHub-Event header.');
      default:
        return ignored(`Flakehound has no use for ${event} events.`);
    }
  },
);
