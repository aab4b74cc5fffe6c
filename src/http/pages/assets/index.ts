import { sha1 } from '@noble/hashes/legacy';
import { bytesToHex } from '@noble/hashes/utils';
import { Hono } from 'hono';
import { COMPONENTS } from './components.js';
import { FRAME } from './frame.js';
import { PHONE } from './phone.js';
import { TIMELINE } from './timeline.js';

const STYLESHEET = FRAME + COMPONENTS + TIMELINE + PHONE;

/** A paw print. */
const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#b4530a"/>
<g fill="#fff"><ellipse cx="7.6" cy="14.5" rx="2.3" ry="3"/><ellipse cx="12.7" cy="9.3" rx="2.5" ry="3.3"/>
<ellipse cx="19.3" cy="9.3" rx="2.5" ry="3.3"/><ellipse cx="24.4" cy="14.5" rx="2.3" ry="3"/>
<path d="M16 15c3 0 7 5 7 8 0 4-5 2-7 2s-7 2-7-2c0-3 4-8 7-8z"/></g></svg>`;

/** The address changes with the content, so browsers may keep it for good. */
const versioned = (path: string, content: string): string => `${path}?v=${bytesToHex(sha1(content)).slice(0, 10)}`;

export const STYLESHEET_PATH = versioned('/assets/style.css', STYLESHEET);
export const ICON_PATH = versioned('/assets/icon.svg', ICON);

const headersFor = (type: string): Record<string, string> => ({
  'content-type': `${type}; charset=utf-8`,
  'cache-control': 'public, max-age=31536000, immutable',
});

export const assets = new Hono()
  .get('/assets/style.css', (c) => c.body(STYLESHEET, 200, headersFor('text/css')))
  .get('/assets/icon.svg', (c) => c.body(ICON, 200, headersFor('image/svg+xml')));
