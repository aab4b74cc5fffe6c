import { SECOND } from '../model/time.js';
import { inGroupsOf, type Queue, type Work } from '../tasks/work.js';

export type QueueBinding = {
  sendBatch(messages: { body: Work }[], options: { delaySeconds: number }): Promise<void>;
};

const MAX_BATCH = 100;

export function cloudflareQueue(binding: QueueBinding): Queue {
  return {
    async send(work, delayMs = 0) {
      const messages = work.map((body) => ({ body }));
      for (const batch of inGroupsOf(MAX_BATCH, messages)) {
        await binding.sendBatch(batch, { delaySeconds: Math.ceil(delayMs / SECOND) });
      }
    },
  };
}
