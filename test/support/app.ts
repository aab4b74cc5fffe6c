import type { Context } from '../../src/context.js';
import { answer } from '../../src/http/app.js';
import type { Work } from '../../src/tasks/work.js';

/** A queue that only remembers. */
export function recordingQueue() {
  const sent: { work: Work; delayMs: number }[] = [];
  return {
    sent,
    async send(work: Work[], delayMs = 0) {
      sent.push(...work.map((each) => ({ work: each, delayMs })));
    },
  };
}

/** The whole HTTP interface, without a server or a consumer. */
export function testApp(context: Context) {
  const queue = recordingQueue();
  const request = (path: string, init?: RequestInit) =>
    answer(new Request(`http://flakehound.test${path}`, init), context, queue);
  return { queue, request };
}
