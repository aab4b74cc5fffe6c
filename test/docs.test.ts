import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const root = new URL('../', import.meta.url);
const pagesIn = (folder: string) =>
  readdirSync(new URL(folder, root))
    .filter((name) => name.endsWith('.md'))
    .map((name) => folder + name);
const prose = (page: URL) => readFileSync(page, 'utf8').replace(/^ *```.*?^ *```/gms, '');

const anchorsOf = (page: URL) =>
  [...prose(page).matchAll(/^#+ (.+)/gm)].map(
    ([, heading]) =>
      `#${heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-')}`,
  );

test.each([...pagesIn('./'), ...pagesIn('docs/')])('every link in %s leads somewhere', (name) => {
  const page = new URL(name, root);
  const targets = [...prose(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link]) => new URL(link, page));
  const broken = targets.filter((url) => !existsSync(url) || (url.hash && !anchorsOf(url).includes(url.hash)));
  expect(broken.map(String)).toEqual([]);
});
