import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { Check } from '../../advice/check.js';
import { failuresToCheck } from '../../advice/failures-to-check.js';
import { readTime } from '../../config/time-text.js';
import type { Context } from '../../context.js';
import { describeError, InputError } from '../../model/errors.js';
import { readIssue } from '../../model/typed-names.js';
import { checkOfFailures, checkOfPull, checkOfRun } from '../../views/check.js';
import { flakeInWords } from '../../views/flake-in-words.js';
import type { FileOrigin } from '../../views/match-text.js';
import { readPaste } from '../../views/paste.js';
import type { Printed } from '../../views/repo.js';
import { report } from '../../views/report.js';
import { intentsOf } from '../search-intent.js';
import { pageOf } from './paging.js';

const name = z
  .string()
  .trim()
  .min(1)
  .max(1000)
  .regex(/^[^\0]*$/);
const repo = name.optional().describe('owner/name. Needed only if the service watches several repositories.');
const paging = z.object({ page: z.int().min(1).default(1).describe('A long answer comes in pages.') });

/** The words, and the facts that a program would branch on. */
type Reply = { markdown: string; facts: Record<string, unknown> };
type Tool = (server: McpServer, context: Context) => void;

function tool<Input extends z.ZodObject>(
  id: string,
  description: string,
  input: Input,
  answer: (context: Context, input: z.output<Input>) => Promise<Reply>,
): Tool {
  const inputSchema = z.strictObject({ ...input.shape, ...paging.shape });
  const annotations = { readOnlyHint: true, idempotentHint: true, openWorldHint: false };
  return (server, context) =>
    server.registerTool(id, { description, inputSchema, annotations }, async (given: unknown) => {
      try {
        const { markdown, facts } = await answer(context, input.parse(given));
        const { page } = paging.parse(given);
        const { text, pages } = pageOf(markdown, page);
        return { content: [{ type: 'text', text }], structuredContent: { ...facts, page, pages, text } };
      } catch (error) {
        // Whatever is thrown reaches the caller.
        if (error instanceof InputError) throw error;
        context.log.error('request failed', { path: '/mcp', tool: id, error: describeError(error) });
        throw new Error("The request failed on our side. The service's log has the cause.");
      }
    });
}

/** An agent often has only a link, or only the error with nothing of the runner's around it. */
async function checkOfText(
  context: Context,
  text: string,
  query: FileOrigin & { repo?: string | undefined },
): Promise<Printed<Check>> {
  const [intent] = /\s/.test(text.trim()) ? [] : intentsOf(text.trim(), context.sources);
  if (intent?.kind === 'run') return checkOfRun(context, text.trim());
  if (intent?.kind === 'pull') return checkOfPull(context, intent.repo ?? query.repo, intent.number);
  if (intent && readIssue(text)) throw new InputError('text: is an issue; explain_flake takes it');
  if (/^\s*\w+:\/\/\S+\s*$/.test(text)) throw new InputError('text: is a URL, but names no run and no PR');
  const read = await readPaste(text);
  const isBareError = !read.hasTestOutput && !read.jobError && read.nameless.length === 0 && text.trim() !== '';
  if (!isBareError) return checkOfFailures(context, failuresToCheck(read, 'text:'), query);
  const message = text.replaceAll('\0', '');
  const failure = { name: null, suite: null, location: null, message, status: 'failed', nameless: true } as const;
  return checkOfFailures(context, { failures: [failure], unknown: [] }, query);
}

const replyTo = ({ markdown, answer, unknown, hasNew }: Printed<Check>): Reply => ({
  markdown,
  facts: { answer, unknown, hasNew },
});

const TOOLS: Tool[] = [
  tool(
    'check_failure',
    'Is this failure known? Says for each failure in the output of a test run whether it is a known flake, a known breakage or new, or that it cannot tell.',
    z.object({
      text: z
        .string()
        .describe(
          "The failure as the runner printed it, with the test's name; or a build log, a JUnit file or a run's URL or build id.",
        ),
      repo,
      branch: name.optional().describe('The branch that was tested. By default the main one.'),
      job: name.optional().describe('The job that ran.'),
    }),
    async (context, { text, ...query }) => replyTo(await checkOfText(context, text, query)),
  ),
  tool(
    'explain_flake',
    'Explain a flake: its verdict, rate, issue, whether its fix worked, and its latest failure.',
    z.object({
      id: z
        .union([name, z.int().min(1)])
        .describe("The flake's id, as the other tools give it, or the number or URL of its issue."),
      repo,
    }),
    async (context, { id, repo }) => {
      const { markdown, ...facts } = await flakeInWords(context, String(id), repo);
      return { markdown, facts };
    },
  ),
  tool(
    'check_pull_request',
    'What blocks this PR? Sorts the failures of its latest commit into known and new, and says which jobs only need a rerun.',
    z.object({
      number: z
        .int()
        .min(1)
        .max(2 ** 31 - 1),
      repo,
    }),
    async (context, { number, repo }) => replyTo(await checkOfPull(context, repo, number)),
  ),
  tool(
    'branch_health',
    'How is this branch, and can it be released? What is broken or red, the costliest flakes, and what is new, fixed or back.',
    z.object({
      branch: name.optional().describe('Without it, the whole repository.'),
      repo,
      since: name.default('7d').describe('An age such as 14d, or a date.'),
    }),
    async (context, query) => {
      const since = readTime(query.since, context.now());
      if (since === null) throw new InputError('since: must be an age such as 14d, or a date such as 2026-05-22');
      const { markdown, answer, unknown, healthy } = await report(context, { ...query, since: Math.max(since, 0) });
      return { markdown, facts: { answer, unknown, healthy } };
    },
  ),
];

/** Stateless: each request gets a server of its own, and no stream stays open. */
export function answerMcp(request: Request, context: Context): Promise<Response> {
  const handler = createMcpHandler(
    () => {
      const server = new McpServer(
        { name: 'flakehound', version: '1' },
        { capabilities: { tools: { listChanged: false } } },
      );
      for (const add of TOOLS) add(server, context);
      return server;
    },
    { maxSubscriptions: 0 },
  );
  return handler.fetch(request).then(buffered);
}

/** The older protocol streams its reply, and a Worker closes its database as soon as the response has begun. */
async function buffered(response: Response): Promise<Response> {
  return response.body ? new Response(await response.arrayBuffer(), response) : response;
}
