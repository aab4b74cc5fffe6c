import type { FC } from 'hono/jsx';
import type { Freshness } from '../../views/overview.js';
import { listOf } from './format.js';
import { FreshnessLine, Staleness } from './freshness.js';
import { AnswerBox } from './parts/basics.js';
import { Heading, Layout } from './parts/layout.js';
import { useService } from './render.js';

/** The morning page of an installation that has read no run. */
export const Welcome: FC<{ freshness: Freshness; origin: string }> = ({ freshness, origin }) => {
  const { repos } = useService().config;
  const unpolled = repos.filter(({ jobs, actions }) => jobs.length === 0 && !actions).map(({ repo }) => repo);
  return (
    <Layout title="No runs yet" area="/">
      <Heading title="No runs yet">
        <span>
          Watching{' '}
          {listOf(
            repos.map(({ repo }) => repo),
            3,
          )}
        </span>
        <FreshnessLine freshness={freshness} />
      </Heading>
      <Staleness freshness={freshness} />
      {unpolled.length > 0 && (
        <AnswerBox tone="warn" title={`No jobs are configured for ${listOf(unpolled, 3)}`}>
          <p>
            Only runs that a webhook names will be read. To have them polled, list their names or globs under{' '}
            <code>jobs</code> in <code>flakehound.yaml</code>.
          </p>
        </AnswerBox>
      )}
      <ol class="card rows guide">
        <li>
          <h2>1. Check the set-up</h2>
          <p>This tries the sources of runs, the jobs, the database and GitHub, and says how to mend what fails.</p>
          <pre>flakehound doctor</pre>
        </li>
        <li>
          <h2>2. Let it read the history</h2>
          <p>
            The service polls the configured jobs by itself, so reload in a few minutes. To load their runs now, with a
            progress bar, run:
          </p>
          <pre>flakehound backfill</pre>
        </li>
        <li>
          <h2>3. Hear of runs at once (optional)</h2>
          <p>
            Set <code>GITHUB_WEBHOOK_SECRET</code>, and send the repository's <code>status</code>, <code>issues</code>{' '}
            and <code>issue_comment</code> events here:
          </p>
          <pre>{origin}/webhooks/github</pre>
        </li>
        <li>
          <h2>4. Read the drafts, then let it file</h2>
          <p>
            Nothing is written to GitHub until a repository has <code>mode: file</code>. This shows what would be:
          </p>
          <pre>flakehound plan</pre>
        </li>
      </ol>
      <p class="muted">
        The embedded database serves one process at a time, so stop the service before these commands.
      </p>
    </Layout>
  );
};
