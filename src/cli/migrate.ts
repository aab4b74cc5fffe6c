import { Command } from 'commander';
import { readEnvironment } from '../config/environment.js';
import { openDatabase, requireMigrated } from '../node/database.js';

export const command = new Command('migrate')
  .description("bring the database's schema up to date (the embedded one does this by itself)")
  .action(async () => {
    const database = await openDatabase(readEnvironment(process.env));
    try {
      await database.migrate();
      await requireMigrated(database.db);
      console.log('The database is up to date.');
    } finally {
      await database.close();
    }
  });
