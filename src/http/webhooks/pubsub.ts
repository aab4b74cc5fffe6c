import { Hono } from 'hono';
import { InputError } from '../../model/errors.js';
import { runUrlOfPubsub } from '../../sources/prow/events.js';
import type { AppEnv } from '../app-env.js';
import { acceptedRun, ignored } from './answers.js';
import { limitBody, parseJson } from './body.js';
import { verifyPushToken } from './pubsub-token.js';

/** Pub/Sub redelivers on any 4xx for a week, so what can never succeed is acknowledged, with its cause. */
export const pubsubWebhook = new Hono<AppEnv>().post(
  '/webhooks/pubsub',
  async (c, next) => {
    await verifyPushToken(c.env.context.env, c.req.header('authorization'));
    await next();
  },
  limitBody(ignored),
  async (c) => {
    try {
      const hint = runUrlOfPubsub(parseJson(await c.req.text()));
      return 'ignored' in hint ? ignored(hint.ignored) : acceptedRun(await c.env.accept(hint.url));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // Nobody reads Pub/Sub's answers.
      c.env.context.log.warn('Pub/Sub message dropped', { reason: error.message });
      return ignored(error.message);
    }
  },
);
