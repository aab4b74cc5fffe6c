import type { FC } from 'hono/jsx';
import { shortCommit } from '../../../model/links.js';
import { type KnownUpstream, upstreamState } from '../../../model/upstream.js';
import { date } from '../format.js';
import { commitUrl, flakePath, pullUrl } from '../paths.js';
import { AnswerBox } from './basics.js';

export const UpstreamAnswer: FC<{ upstream: KnownUpstream }> = ({ upstream }) => {
  const { repo, issue, flake } = upstream;
  const fix = issue?.fix;
  return (
    <AnswerBox tone="plain" title="Known upstream">
      <p>
        It is known upstream, in {repo}: {issue ? `issue #${issue.number}` : 'it'} is {upstreamState(upstream)}.
        {fix && ` A fix landed there on ${date(fix.at)}.`}
      </p>
      <p class="links">
        {issue && <a href={issue.url}>{`${issue.repo}#${issue.number}`}</a>}
        {fix && fix.pull !== null && <a href={pullUrl(repo, fix.pull)}>PR {fix.pull}</a>}
        {fix && <a href={commitUrl(repo, fix.commit)}>Commit {shortCommit(fix.commit)}</a>}
        {flake && <a href={flakePath(flake.id)}>Its failures there</a>}
      </p>
    </AnswerBox>
  );
};
