import { bodyLimit } from 'hono/body-limit';
import { findRepo, trackerKeyOf } from '../../config/config.js';
import type { Context } from '../../context.js';
import { NotFoundError } from '../../model/errors.js';
import { isBuildId, readFlakeId, readIssue } from '../../model/typed-names.js';
import { asTyped } from '../../model/typed-text.js';
import type { FlakeRow } from '../../store/queries/flakes.js';
import { getJob } from '../../views/jobs.js';
import { matchText } from '../../views/match-text.js';
import { flakeCandidate, flakesNamed, reposOfPull, runCandidate, runsNamed } from '../../views/names.js';
import { askedRepo } from '../../views/repo.js';
import { findLookalikes, search } from '../../views/search.js';
import { flakesQuery } from '../api/parameters.js';
import { refusal } from '../problem.js';
import type { SearchIntent } from '../search-intent.js';
import { intentsOf } from '../search-intent.js';
import { jobPath, pullPath, withQuery } from './paths.js';
import { type PageContext, readQuery, render } from './render.js';
import {
  Choices,
  Matches,
  type NamedPage,
  pageOfCandidate,
  Results,
  SearchHelp,
  UnknownRun,
} from './search-results.js';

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

/** As on GitHub, a number is a PR or an issue. It can be both only where the issues are kept in another repo. */
async function pagesNamed(
  context: Context,
  text: string,
  intents: SearchIntent[],
  repo?: string,
): Promise<NamedPage[]> {
  const { config } = context;
  const pull = intents.find((intent) => intent.kind === 'pull');
  const job = intents.find((intent) => intent.kind === 'job');
  const flakes = await flakesNamed(context, text, repo);
  const isOnlyIssue = flakes.length > 0 && pull?.repo !== undefined && !findRepo(config, pull.repo);
  const [repos, runs, jobs] = await Promise.all([
    pull && !isOnlyIssue ? reposOfPull(context, pull.number, pull.repo ?? repo) : [],
    pull ? [] : runsNamed(context, text),
    job && (await getJob(context, job.name)) ? [job.name] : [],
  ]);
  const isTaken = (flake: FlakeRow): boolean =>
    readFlakeId(text) === null &&
    repos.some((name) => name.toLowerCase() === trackerKeyOf(askedRepo(config, flake.repo)));
  return [
    ...repos.map((name) => ({ path: pullPath(name, pull?.number ?? 0), name: `${name}#${pull?.number}` })),
    ...[...flakes.filter((flake) => !isTaken(flake)).map(flakeCandidate), ...runs.map(runCandidate)].map(
      pageOfCandidate,
    ),
    ...jobs.map((name) => ({ path: jobPath(name), name })),
  ];
}

/** Text that can be nothing but a name gets an error, so that it is not taken for an error that nobody has had. */
function refuseUnknown(intent: SearchIntent | undefined, text: string): void {
  if (/^\d+$/.test(text)) return;
  const issue = readIssue(text);
  const causes = [
    intent?.kind === 'job' && `no run of the job ${intent.name} has been read`,
    intent?.kind === 'pull' && `no run of PR ${intent.number} has been read`,
    issue && `no flake is reported in ${issue.repo ?? ''}#${issue.number}`,
  ].filter(Boolean);
  if (causes.length > 0) throw new NotFoundError('q', causes.join(', and '));
}

export async function searchPage(c: PageContext): Promise<Response> {
  const { context } = c.env;
  const { q: text, repo } = readQuery(c, searchQuery);
  if (text === undefined) return render(c, <SearchHelp />);
  const intents = intentsOf(text, context.sources);
  const [only, ...others] = await pagesNamed(context, text, intents, repo);
  if (only && others.length > 0) return render(c, <Choices text={text} pages={[only, ...others]} />);
  if (only) return c.redirect(only.path);
  const [intent] = intents;
  if (intent?.kind === 'run' && !isBuildId(text))
    return render(c, <UnknownRun text={text} job={intent.job} build={intent.build} />, 404);
  refuseUnknown(intent, text);
  const match = text.includes('] at: ') ? await matchText(context, text, repo) : null;
  if (match?.failures.some(({ flake }) => flake)) return render(c, <Matches match={match} />);
  const q = intent?.kind === 'line' ? intent.line : text;
  return render(c, <Results text={text} q={q} repo={repo} results={await search(context, q, repo)} />);
}

async function pastedText(c: PageContext): Promise<string> {
  const { q = '' } = await c.req.parseBody().catch(() => {
    throw refusal(400, 'q: the body is not a form.');
  });
  if (typeof q !== 'string') throw refusal(400, 'q: must be text, not a file.');
  if (new TextEncoder().encode(q).length > MAX_PASTE_MB * MEGABYTE) tooLarge();
  return asTyped(q).trim();
}

/** One line goes on to an address that can be shared. A log is read here, and stored nowhere. */
export async function postedSearchPage(c: PageContext): Promise<Response> {
  const { context } = c.env;
  const text = await pastedText(c);
  const isLine = text.length <= (/\s/.test(text) ? LONGEST_LINE : LONGEST_URL) && !text.includes('\n');
  const match = await matchText(context, text);
  const { failures, jobError, counts } = match;
  const isKnown = [...failures, jobError].some((failure) => failure?.flake);
  if (isLine && !isKnown) return c.redirect(withQuery('/search', { q: text }), 303);
  // A failure with no name and no sure match may still have lookalikes.
  if (isKnown || failures.some(({ name }) => name !== null) || counts.passed > 0)
    return render(c, <Matches match={match} />);
  // A few lines of an error can read as a job's log, and a long log can hold an error that a test once had.
  const results = await search(context, text);
  const isFound = results.containing !== null || results.strong.length > 0;
  if (isFound || !jobError) return render(c, <Results text={text} q={text} results={results} />);
  const ofError = await findLookalikes(context, jobError.message);
  if (ofError.strong.length + ofError.weak.length === 0) return render(c, <Matches match={match} />);
  return render(c, <Results text={text} q={jobError.message} results={{ ...ofError, containing: null }} />);
}
