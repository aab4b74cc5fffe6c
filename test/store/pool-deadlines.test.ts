import { sql } from 'drizzle-orm';
import { describe, expect, onTestFinished, test } from 'vitest';
import { describeError } from '../../src/model/errors.js';
import { connectPostgres } from '../../src/node/postgres.js';
import { type Db, queryRows } from '../../src/store/db.js';
import { createTestDatabase, onRealPostgres } from '../support/database.js';
import { startFreezer } from '../support/freezer.js';

const SILENCE = 'the database did not answer within 2 s';
const POOL_SIZE = 10;
const note = (db: Db, text: string) => db.execute(sql`insert into notes values (${text})`);

// PGlite has one session, which a lost connection would leave in its transaction.
describe.runIf(onRealPostgres)('a server that freezes', () => {
  test('fails each waiting statement by name, commits no half, and is used again once it thaws', async () => {
    const database = await createTestDatabase();
    const freezer = await startFreezer(await database.url());
    const { db, close } = connectPostgres(freezer.url, 2000);
    onTestFinished(() => close().finally(freezer.close).finally(database.close));
    await database.db.execute(sql`create table notes (text text)`);
    const fillPool = (work: () => Promise<unknown>, size = POOL_SIZE) => Array.from({ length: size }, work);
    await Promise.all(fillPool(() => db.transaction((tx) => tx.execute(sql`select 1`))));

    const waiting: Promise<string>[] = [];
    const half = db.transaction(async (tx) => {
      await note(tx, 'half');
      freezer.freeze();
      waiting.push(db.execute(sql`select 1`).then(String, describeError));
      waiting.push(...fillPool(() => db.transaction(async () => 'begun').catch(describeError), POOL_SIZE - 2));
      await note(tx, 'other half');
    });
    expect(await half.catch(describeError)).toBe(SILENCE);
    expect(new Set(await Promise.all(waiting))).toEqual(new Set([SILENCE]));

    freezer.thaw();
    await Promise.all(fillPool(() => note(db, 'later').execute()));
    const stored = await queryRows<{ text: string }>(database.db, sql`select text from notes`);
    expect(stored.map(({ text }) => text)).toEqual(Array(POOL_SIZE).fill('later'));
  });
});
