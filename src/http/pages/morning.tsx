import type { Child, FC } from 'hono/jsx';
import { findRepo } from '../../config/config.js';
import type { Verdict } from '../../model/judgement.js';
import type { SectionName, VerdictCounts } from '../../store/queries/overview.js';
import type { FlakeItem } from '../../views/flakes.js';
import { NEW_FOR_DAYS, type Overview, overview } from '../../views/overview.js';
import { repoQuery } from '../api/parameters.js';
import { refusal } from '../problem.js';
import { count, date, listOf, number } from './format.js';
import { FreshnessLine, Staleness } from './freshness.js';
import { Ago, Empty, type Tone } from './parts/basics.js';
import { Filters } from './parts/filters.js';
import { FlakeList } from './parts/flake-list.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { type Query, withQuery } from './paths.js';
import { type PageContext, readQuery, render, useService } from './render.js';
import { Welcome } from './welcome.js';

type Topic = {
  name: SectionName;
  title: string;
  meaning: string;
  tone: Tone;
  /** The filter of the list that continues it. */
  all: Query;
  /** Set when it holds every flake of one verdict, whose number is known. */
  total?: Verdict;
  noteOn?: (flake: FlakeItem) => Child;
};

function quietNote({ resolution }: FlakeItem): string | null {
  if (!resolution) return null;
  if (resolution.kind === 'quiet') return `Not seen for ${count(resolution.days, 'day')}`;
  return `${count(resolution.passesSince, 'pass')} since`;
}

const TOPICS: Topic[] = [
  {
    name: 'broken',
    title: 'Broken now',
    meaning: 'Fails every time. A retest will not help.',
    tone: 'bad',
    all: { verdict: 'broken' },
    total: 'broken',
  },
  {
    name: 'new',
    title: 'New',
    meaning: `Proven flaky, and first seen in the last ${NEW_FOR_DAYS} days.`,
    tone: 'warn',
    all: { verdict: 'flaky', sort: 'firstSeen' },
    noteOn: ({ firstSeen }) => (
      <>
        First seen <Ago at={firstSeen} />
      </>
    ),
  },
  {
    name: 'recurred',
    title: 'Back after a fix',
    meaning: 'Failed again after its issue was closed.',
    tone: 'warn',
    all: { verdict: 'broken,flaky' },
    noteOn: ({ issue }) => issue?.fix && `Was fixed on ${date(issue.fix.at)}`,
  },
  {
    name: 'needsBackport',
    title: 'Needs a backport',
    meaning: 'Fixed, except on a release branch.',
    tone: 'warn',
    all: { verdict: 'broken,flaky' },
    noteOn: ({ issue }) => issue && `Still fails on ${listOf(issue.needsBackport, 3)}`,
  },
  {
    name: 'worst',
    title: 'Blocking PRs',
    meaning: 'Worst first.',
    tone: 'plain',
    all: { verdict: 'flaky', sort: 'prsBlocked' },
  },
  {
    name: 'quiet',
    title: 'Gone quiet',
    meaning: 'No longer failing.',
    tone: 'good',
    all: { verdict: 'resolved', sort: 'lastSeen' },
    total: 'resolved',
    noteOn: quietNote,
  },
];

function summarize({ broken, flaky }: VerdictCounts): string {
  if (broken + flaky === 0) return 'Nothing is broken or flaky';
  return `${broken > 0 ? count(broken, 'breakage') : 'Nothing broken'} and ${flaky > 0 ? count(flaky, 'flake') : 'no flakes'}`;
}

const Tiles: FC<{ found: Overview }> = ({ found }) => (
  <nav aria-label="On this page">
    <ul class="tiles">
      {TOPICS.map(({ name, title, tone, total }) => {
        const { items, more } = found[name];
        return (
          <li>
            <a class={items.length > 0 ? tone : 'plain'} href={items.length > 0 ? `#${name}` : undefined}>
              <b>{total ? number(found.counts[total]) : `${items.length}${more ? '+' : ''}`}</b> {title}
            </a>
          </li>
        );
      })}
    </ul>
  </nav>
);

const Morning: FC<{ found: Overview; repo: string | undefined }> = ({ found, repo }) => {
  const { config, now } = useService();
  const { counts, freshness } = found;
  const topics = TOPICS.filter(({ name }) => found[name].items.length > 0);
  const names = config.repos.map((each) => each.repo);
  const scope = repo ?? (names.length > 2 ? count(names.length, 'repository', 'repositories') : names.join(' and '));
  const listed = (query: Query): string => withQuery('/flakes', { repo, ...query });
  return (
    <Layout title="Today" area="/" json={withQuery('/v1/overview', { repo })}>
      <Heading eyebrow={`${date(now())} · ${scope}`} title={summarize(counts)}>
        <FreshnessLine freshness={freshness} />
      </Heading>
      <Staleness freshness={freshness} />
      {config.repos.length > 1 && <Filters />}
      <Tiles found={found} />
      {topics.map(({ name, title, meaning, all, noteOn }) => (
        <Section
          id={name}
          title={title}
          note={meaning}
          more={found[name].more && { href: listed(all), text: 'See more' }}
        >
          <FlakeList flakes={found[name].items} noteOn={noteOn} />
        </Section>
      ))}
      {topics.length === 0 && <Empty>Nothing needs attention today.</Empty>}
      <p class="links">
        <a href={listed({ verdict: 'flaky' })}>All flakes ({number(counts.flaky)})</a>
        <a href={listed({ verdict: 'suspect', sort: 'lastSeen' })}>
          Failures with no proof, usually a PR's own ({number(counts.suspect)})
        </a>
      </p>
    </Layout>
  );
};

export async function morningPage(c: PageContext): Promise<Response> {
  const { repo } = readQuery(c, repoQuery);
  if (repo && !findRepo(c.env.context.config, repo)) throw refusal(404, `repo: ${repo} is not configured.`);
  const found = await overview(c.env.context, repo);
  const isEmpty = found.freshness.ingest.lastIngestedAt === null && Object.values(found.counts).every((n) => n === 0);
  if (isEmpty) return render(c, <Welcome freshness={found.freshness} origin={new URL(c.req.url).origin} />);
  return render(c, <Morning found={found} repo={repo} />);
}
