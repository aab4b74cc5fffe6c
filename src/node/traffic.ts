import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../model/time.js';

/** More requests at once than people cause: a burst of webhooks. */
const BURST = 8;
const LULL = SECOND / 10;
/** So that background work slows down under steady traffic, and never stops. */
const LONGEST_WAIT = SECOND;

/** Gives requests the right of way: GitHub drops a delivery that is answered late, while a pending run can wait. */
export class Traffic {
  #underWay = 0;
  #burstAt = Number.NEGATIVE_INFINITY;

  async serve<Result>(request: () => Promise<Result>): Promise<Result> {
    if (++this.#underWay > BURST) this.#burstAt = performance.now();
    try {
      return await request();
    } finally {
      this.#underWay--;
    }
  }

  /** Resolves at once, unless there is a burst. */
  async giveWay(): Promise<void> {
    for (let waited = 0; waited < LONGEST_WAIT && performance.now() - this.#burstAt < LULL; waited += LULL) {
      await sleep(LULL);
    }
  }
}
