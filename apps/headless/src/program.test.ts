import { descriptionSources, evaluationTasks } from '@deixis/dialogue';
import { expect, test } from 'vitest';
import bench from '../../../packages/bench/package.json';
import { peerPackages } from './commands/peers.js';
import { createProgram } from './program.js';

// The command line repeats these lists so that it starts without loading the libraries.
test("eval offers the library's tasks and descriptions", () => {
  const command = createProgram().commands.find((each) => each.name() === 'eval');
  const choices = (name) => command.options.find((option) => option.name() === name).argChoices;
  expect(command.registeredArguments[0].argChoices).toEqual(expect.arrayContaining([...evaluationTasks]));
  expect(choices('descriptions')).toEqual(descriptionSources);
});

test('the advice for --peers names every package that they need', () => {
  expect(peerPackages.toSorted()).toEqual(['esbuild', ...Object.keys(bench.devDependencies)].sort());
});
