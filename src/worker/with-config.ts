import worker from '../worker.js';
import type { MessageBatch } from './consume.js';
import type { Bindings } from './invocation.js';

/** The Worker with a configuration's text built in. The entry that `flakehound build-worker` writes calls this. */
export function withConfig(text: string): typeof worker {
  const complete = (bindings: Bindings): Bindings => ({
    ...bindings,
    FLAKEHOUND_CONFIG_YAML: bindings.FLAKEHOUND_CONFIG_YAML || text,
  });
  return {
    fetch: (request: Request, bindings: Bindings) => worker.fetch(request, complete(bindings)),
    queue: (batch: MessageBatch, bindings: Bindings) => worker.queue(batch, complete(bindings)),
    scheduled: (event: unknown, bindings: Bindings) => worker.scheduled(event, complete(bindings)),
  };
}
