import type { Child, FC } from 'hono/jsx';
import type { AdviceDocument, Block, Inline, Text } from '../../../advice/document.js';
import { inlinesOf, isEmpty, plainText } from '../../../advice/document.js';
import { flakePath } from '../paths.js';
import { AnswerBox, Badge, IssueChip } from './basics.js';
import { Section } from './layout.js';
import { RunLink } from './runs.js';
import { type Column, Table } from './table.js';

/** A cell up to this long never wraps. */
const SHORT_CELL = 24;

function printInline(inline: Inline): Child {
  if (typeof inline === 'string') return inline;
  if ('quote' in inline) return inline.isCode ? <code>{inline.quote}</code> : inline.quote;
  if ('badge' in inline) return <Badge tone={inline.tone}>{inline.badge}</Badge>;
  if ('run' in inline) return <RunLink run={inline.run} />;
  if ('issue' in inline) {
    const { issue } = inline;
    return 'state' in issue ? <IssueChip issue={issue} /> : <a href={issue.url}>#{issue.number}</a>;
  }
  const href = 'flake' in inline ? flakePath(inline.flake) : inline.url;
  return href === null ? print(inline.label) : <a href={href}>{print(inline.label)}</a>;
}

export const print = (text: Text): Child[] => inlinesOf(text).map(printInline);

export function printBlock(block: Block | false): Child {
  if (!block || isEmpty(block)) return null;
  if ('paragraph' in block) return <p>{print(block.paragraph)}</p>;
  if ('commands' in block) {
    return (
      <pre class="command" tabindex={0}>
        {block.commands.join('\n')}
      </pre>
    );
  }
  if ('blocks' in block) {
    return (
      <Section id={block.id} title={print(block.title)} note={block.note ? print(block.note) : null}>
        <div class="blocks">{block.blocks.map(printBlock)}</div>
      </Section>
    );
  }
  const { headings, rows, total = 0 } = block;
  const columns = headings.flatMap((heading, index): Column<Text[]>[] => {
    const longest = Math.max(...rows.map((row) => plainText(row[index]).length));
    const kind = block.isTable && index > 0 ? 'number' : longest > SHORT_CELL ? 'wide' : 'short';
    return longest === 0 ? [] : [{ heading, kind, cell: (row) => print(row[index]) }];
  });
  return (
    <>
      <Table rows={rows} columns={columns} />
      {total > rows.length && <p class="muted">And {total - rows.length} more.</p>}
    </>
  );
}

/** All of a document but its title. */
export const DocumentBody: FC<{ document: AdviceDocument }> = ({
  document: { summary, tone, doubts = [], blocks },
}) => (
  <>
    <AnswerBox tone={tone} title={print(summary)}>
      {doubts.map((doubt) => (
        <p>{print(doubt)}</p>
      ))}
    </AnswerBox>
    {blocks.map(printBlock)}
  </>
);
