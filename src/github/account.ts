import { z } from 'zod';
import { troubleOf } from '../model/tracker.js';
import type { GitHub } from './client.js';

/** Null for an App's installation token, such as an Actions job's: GitHub does not tell whose it is. */
export async function readLogin(github: GitHub): Promise<string | null> {
  if (github.app) return github.app.login();
  try {
    return (await github.get({ path: '/user', needs: 'metadata=read', schema: z.object({ login: z.string() }) })).login;
  } catch (error) {
    if (troubleOf(error) === 'permission') return null;
    throw error;
  }
}
