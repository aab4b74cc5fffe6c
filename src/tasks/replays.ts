import pLimit, { type LimitFunction } from 'p-limit';
import QuickLRU from 'quick-lru';
import type { Config, RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import type { Db } from '../store/db.js';
import type { Stamped } from '../store/stamps.js';
import { stillHolds, takeStamp } from './unchanged.js';

/** A large repo's plan comes to tens of megabytes. */
const ANSWERS_KEPT = 2;

/** A Worker's invocations share their configuration, but each has its own database, and must not wait for another. */
const turns = new WeakMap<Db, LimitFunction>();

/**
 * For an answer that judges a repo's history again, and that anyone who may read can ask for. A process works on one
 * at a time, and gives it again for as long as it holds. `question` tells apart those about one repo.
 */
export function keptReplays<Answer>(): (
  context: Context,
  repo: RepoConfig,
  question: string,
  work: () => Promise<Answer>,
) => Promise<Answer> {
  const answers = new WeakMap<Config, QuickLRU<string, Stamped & { answer: Answer }>>();
  return async (context, repo, question, work) => {
    const kept = answers.get(context.config) ?? new QuickLRU({ maxSize: ANSWERS_KEPT });
    const inTurn = turns.get(context.db) ?? pLimit(1);
    answers.set(context.config, kept);
    turns.set(context.db, inTurn);
    const key = `${repo.repo} ${question}`;
    const current = await takeStamp(context, repo);
    const recall = (): Answer | undefined => (stillHolds(kept.get(key), current) ? kept.get(key)?.answer : undefined);
    return (
      recall() ??
      inTurn(async () => {
        context.signal?.throwIfAborted();
        const answer = recall() ?? (await work());
        kept.set(key, { ...current, answer });
        return answer;
      })
    );
  };
}
