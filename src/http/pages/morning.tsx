import type { FC } from 'hono/jsx';
import type { VerdictCounts } from '../../store/queries/flakes.js';
import { type Overview, overview } from '../../views/overview.js';
import { SECTION_SORTS } from '../../views/sections.js';
import { overviewQuery } from '../api/parameters.js';
import { type Form, formPage } from './form-page.js';
import { count, date, number } from './format.js';
import { FreshnessLine, Staleness } from './freshness.js';
import { Empty } from './parts/basics.js';
import { Filters } from './parts/filters.js';
import { FlakeList } from './parts/flake-list.js';
import { Heading, Layout, Section } from './parts/layout.js';
import { type Query, withQuery } from './paths.js';
import { render, useService } from './render.js';
import { TOPICS } from './topics.js';
import { Welcome } from './welcome.js';

function summarize({ broken, flaky }: VerdictCounts): string {
  if (broken + flaky === 0) return 'Nothing is broken or flaky';
  return `${broken > 0 ? count(broken, 'breakage') : 'Nothing broken'} and ${flaky > 0 ? count(flaky, 'flake') : 'no flakes'}`;
}

const Tiles: FC<{ found: Overview }> = ({ found }) => (
  <nav aria-label="On this page">
    <ul class="tiles">
      {TOPICS.map(({ name, title, tone }) => {
        const { items, total } = found[name];
        return (
          <li>
            <a class={items.length > 0 ? tone : 'plain'} href={items.length > 0 ? `#${name}` : undefined}>
              <b>{number(total)}</b> {title}
            </a>
          </li>
        );
      })}
    </ul>
  </nav>
);

const Morning: FC<{ found: Overview } & Form> = ({ found, fields, given }) => {
  const { repo, branch } = given;
  const { config, now } = useService();
  const { counts, freshness } = found;
  const topics = TOPICS.filter(({ name }) => found[name].items.length > 0);
  const names = config.repos.map((each) => each.repo);
  const scope = repo ?? (names.length > 2 ? count(names.length, 'repository', 'repositories') : names.join(' and '));
  const listed = (query: Query): string => withQuery('/flakes', { repo, branch, ...query });
  return (
    <Layout title="Today" area="/" json={withQuery('/v1/overview', given)}>
      <Heading eyebrow={[date(now()), scope, branch].filter(Boolean).join(' · ')} title={summarize(counts)}>
        <FreshnessLine freshness={freshness} />
      </Heading>
      <Staleness freshness={freshness} />
      <Filters fields={fields} given={given} />
      {branch && <p class="muted">These have failed on {branch}. Their verdicts and figures cover all branches.</p>}
      <Tiles found={found} />
      {topics.map(({ name, title, meaning, noteOn }) => (
        <Section
          id={name}
          title={title}
          note={meaning}
          more={
            found[name].more && {
              href: listed({ section: name, sort: SECTION_SORTS[name] === 'rank' ? undefined : SECTION_SORTS[name] }),
              text: `See all ${number(found[name].total)}`,
            }
          }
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

export const morningPage = formPage({
  title: 'Today',
  area: '/',
  query: overviewQuery,
  fields: (scope) => scope,
  async answer(c, query, form) {
    const found = await overview(c.env.context, query);
    const isEmpty = found.freshness.ingest.lastIngestedAt === null && Object.values(found.counts).every((n) => n === 0);
    if (isEmpty) return render(c, <Welcome freshness={found.freshness} origin={new URL(c.req.url).origin} />);
    return render(c, <Morning found={found} {...form} />);
  },
});
