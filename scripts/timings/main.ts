// Times what `deixis bench` leaves out: launching, loading, compiling and preparing inputs.
import { bundleRows } from './bundles.js';
import { commandRows } from './commands.js';
import { firstResultRows } from './first-result.js';
import { libraryRows } from './library.js';

const words = process.argv.slice(2);
for (const { name, measure } of [...commandRows, ...firstResultRows, ...libraryRows, ...bundleRows]) {
  if (words.every((word) => name.includes(word))) console.log(`${name}: ${await measure()}`);
}
process.exit();
