import { bodyLimit } from 'hono/body-limit';
import type { Child } from 'hono/jsx';
import { findRepo } from '../../config/config.js';
import type { Context } from '../../context.js';
import { headline } from '../../group/headline.js';
import { words } from '../../model/phrases.js';
import { reposWithPull } from '../../store/queries/scope.js';
import { getJob } from '../../views/jobs.js';
import { matchText } from '../../views/match-text.js';
import { getRun, listRuns } from '../../views/runs.js';
import { scoped } from '../../views/scope.js';
import { type SearchResults, search } from '../../views/search.js';
import { flakesQuery } from '../api/parameters.js';
import { refusal } from '../problem.js';
import { jobPath, pullPath, runPath, withQuery } from './paths.js';
import { type PageContext, readQuery, render } from './render.js';
import { type Intent, intentOf, stablePhrase } from './search-intent.js';
import { Matches, PullChoice, Results, SearchHelp, UnknownRun } from './search-results.js';

const searchQuery = flakesQuery.pick({ q: true, repo: true });

const MAX_PASTE_MB = 2;
const MEGABYTE = 1024 * 1024;
/** Anything longer is a log: a one-line field turns its line ends into spaces. */
const LONGEST_LINE = 300;
const LONGEST_URL = 1000;

const tooLarge = (): never => {
  throw refusal(413, `q: a pasted log may be at most ${MAX_PASTE_MB} MB. Paste the part around the failure.`);
};

/** A form spells a byte with up to three characters. */
export const pasteLimit = bodyLimit({ maxSize: 3 * MAX_PASTE_MB * MEGABYTE, onError: tooLarge });

/** The pages that the text names. Several repos can each have a PR of one number. */
async function pagesNamed(context: Context, intent: Intent, repo: string | undefined): Promise<string[]> {
  switch (intent.kind) {
    case 'pull': {
      if (intent.repo) return [pullPath(findRepo(context.config, intent.repo)?.repo ?? intent.repo, intent.number)];
      const repos = await reposWithPull(context.db, await scoped(context, { repo }), intent.number);
      return repos.map((name) => pullPath(name, intent.number));
    }
    case 'run': {
      const run = await getRun(context, intent);
      return run ? [runPath(run.id)] : [];
    }
    case 'build':
      return (await listRuns(context, { build: intent.build, limit: 1 })).items.map(({ id }) => runPath(id));
    case 'job':
      return (await getJob(context, intent.name)) ? [jobPath(intent.name)] : [];
    case 'text':
      return [];
  }
}

const isEmpty = (results: SearchResults): boolean => Object.values(results).every(({ items }) => items.length === 0);

async function searchText(
  context: Context,
  text: string,
  { repo, remark }: { repo?: string | undefined; remark?: string },
): Promise<Child> {
  const exact = await search(context, text, repo);
  const phrase = isEmpty(exact) ? stablePhrase(text) : null;
  const similar = phrase === null ? exact : await search(context, phrase, repo);
  if (isEmpty(similar)) return <SearchHelp text={text} origin={remark} />;
  const origin = words(remark, phrase && 'Nothing contains the whole text.', 'Results for');
  return <Results text={text} q={phrase ?? text} origin={origin} repo={repo} results={similar} />;
}

export async function searchPage(c: PageContext): Promise<Response> {
  const { context } = c.env;
  const { q: text, repo } = readQuery(c, searchQuery);
  if (text === undefined) return render(c, <SearchHelp />);
  const intent = intentOf(text, context.sources);
  const [only, ...others] = await pagesNamed(context, intent, repo);
  if (only && others.length > 0) return render(c, <PullChoice text={text} paths={[only, ...others]} />);
  if (only) return c.redirect(only);
  if (intent.kind === 'run') return render(c, <UnknownRun text={text} job={intent.job} build={intent.build} />, 404);
  return render(c, await searchText(context, text, { repo }));
}

async function pastedText(c: PageContext): Promise<string> {
  const { q = '' } = await c.req.parseBody().catch(() => {
    throw refusal(400, 'q: the body is not a form.');
  });
  if (typeof q !== 'string') throw refusal(400, 'q: must be text, not a file.');
  if (new TextEncoder().encode(q).length > MAX_PASTE_MB * MEGABYTE) tooLarge();
  return q.trim();
}

/** One line goes on to an address that can be shared. A log is read here, and stored nowhere. */
export async function postedSearchPage(c: PageContext): Promise<Response> {
  const { context } = c.env;
  const text = await pastedText(c);
  const isLine = text.length <= (/\s/.test(text) ? LONGEST_LINE : LONGEST_URL) && !text.includes('\n');
  const match = await matchText(context, text);
  const isKnown = match.failures.some(({ flake }) => flake);
  if (isLine && !isKnown) return c.redirect(withQuery('/search', { q: text }), 303);
  const isTestOutput = match.failures.length > 0 || match.jobError !== null || match.counts.passed > 0;
  if (isTestOutput) return render(c, <Matches match={match} />);
  const remark = 'The paste holds no test output, so its most telling line was looked for.';
  return render(c, await searchText(context, headline(text) || text.slice(0, LONGEST_LINE), { remark }));
}
