import { answer } from './http/app.js';
import { problem } from './http/problem.js';
import { InputError } from './model/errors.js';
import { tick } from './tasks/tick.js';
import { consume, type MessageBatch } from './worker/consume.js';
import { type Bindings, invoke } from './worker/invocation.js';

export default {
  async fetch(request: Request, bindings: Bindings): Promise<Response> {
    try {
      return await invoke(bindings, (context, queue) => answer(request, context, queue));
    } catch (error) {
      if (error instanceof InputError) return problem(503, error.message);
      throw error;
    }
  },

  queue(batch: MessageBatch, bindings: Bindings): Promise<void> {
    return invoke(bindings, (context, queue) => consume(context, queue, batch));
  },

  scheduled(_event: unknown, bindings: Bindings): Promise<void> {
    return invoke(bindings, tick);
  },
};
