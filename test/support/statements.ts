import type { Db } from '../../src/store/db.js';

/** The statements that `work` sends through `db`. `onEach` may throw, and the statement then fails. */
export async function statementsOf(db: Db, work: () => unknown, onEach = (_text: string) => {}) {
  const sent: string[] = [];
  const { session } = db._;
  const before = session.logger;
  const use = (logger: object) => {
    session.logger = logger;
    session.options.logger = logger;
  };
  use({ logQuery: (text: string) => sent.push(text) && onEach(text) });
  try {
    await work();
  } finally {
    use(before);
  }
  return sent;
}
