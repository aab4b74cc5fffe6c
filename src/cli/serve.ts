import { once } from 'node:events';
import { Command } from 'commander';
import { SECOND } from '../model/time.js';
import { startService } from '../node/service.js';
import { wholeNumber } from './arguments.js';
import { withContext } from './with-context.js';

type Options = { port: number; host: string; pollInterval: number };

/** Less than the 30 s after which Kubernetes kills a process. What is cut off is still owed in the database. */
const SHUTDOWN_DEADLINE = 20 * SECOND;

export const command = new Command('serve')
  .description('run the service on this machine: webhooks, poller, API and dashboard')
  .option('--port <number>', '0 picks a free one', wholeNumber(0, 65_535), 8080)
  .option('--host <address>', 'the address to listen on', '127.0.0.1')
  .option('--poll-interval <seconds>', 'how often to poll the bucket and GitHub', wholeNumber(1, 600), 60)
  .action(({ port, host, pollInterval }: Options, self: Command) =>
    withContext(
      self,
      async (context) => {
        const stopped = once(context.signal, 'abort');
        const service = await startService(context, { host, port, tickMs: pollInterval * SECOND });
        console.log(`Flakehound is listening on ${service.url}`);
        await stopped;
        context.log.info('shutting down');
        setTimeout(() => {
          context.log.warn('work under way is left for the next start');
          process.exit();
        }, SHUTDOWN_DEADLINE).unref();
        await service.close();
      },
      { service: true },
    ),
  );
