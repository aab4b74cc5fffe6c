import type { Context } from '../context.js';
import { describeError } from '../model/errors.js';
import { abandonRun } from '../store/runs/pending.js';
import { RETRY_ABANDONED } from '../tasks/ingest.js';
import { perform } from '../tasks/perform.js';
import { type Queue, type Work, workSchema } from '../tasks/work.js';

type Message = { body: unknown; attempts: number; ack(): void; retry(options: { delaySeconds: number }): void };
export type MessageBatch = { queue: string; messages: readonly Message[] };

const DEAD_LETTER_SUFFIX = '-dead-letters';

async function bury(context: Context, work: Work): Promise<void> {
  context.log.error('message given up', work);
  // The schedule sends every other kind again by itself.
  if (work.kind !== 'ingest') return;
  await abandonRun(
    context.db,
    work.runId,
    'Every delivery of its queue message failed.',
    context.now() + RETRY_ABANDONED,
  );
}

export async function consume(context: Context, queue: Queue, batch: MessageBatch): Promise<void> {
  for (const message of batch.messages) {
    try {
      const work = workSchema.parse(message.body);
      await (batch.queue.endsWith(DEAD_LETTER_SUFFIX) ? bury(context, work) : perform(context, queue, work));
      message.ack();
    } catch (error) {
      context.log.error('work failed', { work: message.body, attempt: message.attempts, error: describeError(error) });
      message.retry({ delaySeconds: 3 ** message.attempts });
    }
  }
}
