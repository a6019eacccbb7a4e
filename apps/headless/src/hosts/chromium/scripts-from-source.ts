import { bundle } from './bundle.js';

/** The page's scripts by file name, bundled now. */
export function pageScripts(): Promise<Map<string, Uint8Array>> {
  return bundle('page', import.meta.resolve('./page.js'));
}
