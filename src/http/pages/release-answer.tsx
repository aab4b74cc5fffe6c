import type { FC } from 'hono/jsx';
import { inlinesOf, plainText, type Text } from '../../advice/document.js';
import type { Report } from '../../advice/report.js';
import type { Printed } from '../../views/repo.js';
import { count } from './format.js';
import { print } from './parts/document.js';
import { flakePath, runPath, withQuery } from './paths.js';

/** Of each kind. The rest are in the sections below. */
const REASONS_SHOWN = 5;

type Reason = { href: string; text: string };

function firstFew(reasons: Reason[], section: string, noun: string): Reason[] {
  const more = reasons.length - REASONS_SHOWN;
  return more > 1 ? [...reasons.slice(0, REASONS_SHOWN), { href: section, text: `And ${count(more, noun)}` }] : reasons;
}

function reasonsForNo({ broken, red }: Report): Reason[] {
  const on = (branch: string | null): string => (branch ? ` on ${branch}` : '');
  const ofBroken = broken.map(({ id, title, branch }) => ({
    href: flakePath(id),
    text: `Broken${on(branch)}: ${title}`,
  }));
  const ofRed = red.map(({ run }) => ({ href: runPath(run.id), text: `Red${on(run.branch)}: ${run.job}` }));
  return [...firstFew(ofBroken, '#broken', 'more breakage'), ...firstFew(ofRed, '#red', 'more red job')];
}

const hasLink = (text: Text): boolean =>
  inlinesOf(text).some((inline) => typeof inline === 'object' && !('quote' in inline || 'badge' in inline));

/** Whether the branch can be released, as the page's heading. Each reason leads to its evidence. */
export const ReleaseAnswer: FC<{ view: Printed<Report> }> = ({ view }) => {
  const { repo, branch, answer, mergedJobs, document } = view;
  const green = { href: '#green', text: `The green runs of ${count(mergedJobs, 'job')}` };
  // A doubt that cites no run or commit is about jobs that have not been heard from.
  const jobs = withQuery('/jobs', { repo, branch: branch ?? undefined });
  return (
    <header class={`answer release ${document.tone}`}>
      <p class="eyebrow">{plainText(document.title)}</p>
      <h1>{print(document.summary)}</h1>
      <ul aria-label="Reasons">
        {(answer === 'yes' ? [green] : reasonsForNo(view)).map(({ href, text }) => (
          <li>
            <a href={href}>{text}</a>
          </li>
        ))}
        {document.doubts?.map((doubt) => (
          <li>{hasLink(doubt) ? print(doubt) : <a href={jobs}>{print(doubt)}</a>}</li>
        ))}
      </ul>
    </header>
  );
};
