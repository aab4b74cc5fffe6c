import { escapeRegex } from '../model/escape-regex.js';

/** Kubernetes ends a generated name with five characters that spell no word. */
const SUFFIX = '[bcdfghjklmnpqrstvwxz2456789]{5}';
const GENERATED = new RegExp(`(?<![\\w-])[a-z][a-z0-9-]{0,60}-${SUFFIX}(?![\\w-])`, 'g');
/** A controller may end a name with five digits of a hash instead. */
const ANY_SUFFIX = new RegExp(
  `(?:-${SUFFIX}[bcdfghjklmnpqrstvwxz2456789]{3,5}(?=-))?-(?:${SUFFIX}|[0-9a-f]{5})(?![a-z0-9])`,
  'g',
);
const REPLICA = new RegExp(`(?:-[a-z0-9]{6,10})?-${SUFFIX}$|-\\d+$`);
const SYSTEM = /^(?:kube-|openshift(?:-|$)|cert-manager$|local-path-storage$)|-(?:system|operator)$/;

export const DELETION = /[Dd]elet(?:e|ing|ion)|DELETE|[Cc]lean(?:ing)?[ -]?up|Destroying|[Tt]ear(?:ing)? ?down/;
/** The API server refuses an update of an object that has changed since it was read. */
export const CONFLICT = /the object has been modified/;
/** The types of Ginkgo's nodes that clean up. */
export const CLEAN_UP_NODE = /After|Cleanup/;

export const withoutGenerated = (text: string): string => text.replace(ANY_SUFFIX, '-*');
export const isGenerated = (name: string): boolean => withoutGenerated(name) !== name;

export function generatedNamesIn(text: string): string[] {
  return [...new Set(text.match(GENERATED))];
}

export function quotedNamesIn(text: string): string[] {
  return [...new Set(text.match(/(?<=")[a-z][a-z0-9-]{2,62}(?=\\?"(?![:=]))/g))];
}

/** Whether the text holds the name, and not merely a longer one. */
export function mentions(text: string, name: string): boolean {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    if (!/[a-z0-9]/.test(text[at - 1] ?? '') && !/[a-z0-9]/.test(text[at + name.length] ?? '')) return true;
  }
  return false;
}

/** What the namespaces that a suite generates from the same words begin with. */
export const familyOf = (namespace: string): string => namespace.replace(/(?<=-)[a-z0-9]{4,8}$/, '');

export const isSystemNamespace = (namespace: string): boolean => SYSTEM.test(namespace);

/** The Deployment, DaemonSet or StatefulSet of a pod, as `namespace/name`. */
export const workloadOf = (pod: string): string => pod.replace(REPLICA, '');

/** The name of the first object of that namespace which a line speaks of. */
export function objectIn(says: string, namespace: string): string | null {
  const [within, name] = [escapeRegex(namespace), '([\\w.-]{1,253})'];
  const field = (key: string, value: string): string => `"${key}"[:=] ?"${value}"`;
  const forms = [
    `${field('name', name)}[, ]{1,2}${field('namespace', within)}`,
    `${field('namespace', within)}[, ]{1,2}${field('name', name)}`,
    `(?<![\\w/-])${within}/${name}`,
  ];
  return new RegExp(forms.join('|')).exec(says)?.slice(1).find(Boolean) ?? null;
}
