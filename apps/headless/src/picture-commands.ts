import { type Command, InvalidArgumentError } from 'commander';
import { decimal, positiveInteger } from './commands/options.js';

function share(text: string): number {
  if (decimal(text) > 1) throw new InvalidArgumentError('It must be a number from 0 to 1.');
  return Number(text);
}

function pictureCommand(program: Command, name: string, defaultModel: string): Command {
  return program
    .command(name)
    .argument('<image>', 'a PNG, JPEG, WebP, AVIF, GIF, TIFF or SVG file')
    .option('--out <png>', 'draw the boxes on the picture')
    .option('--model <model>', 'a hub name, URL or folder', defaultModel)
    .option('--threshold <score>', "keep the boxes that score above this, from 0 to 1 (default: the model's)", share);
}

/** The commands that find boxes in a picture. */
export function addPictureCommands(program: Command): void {
  pictureCommand(program, 'detect', 'facebook/detr-resnet-50')
    .description('find the objects in a picture; "--model shipped" knows clothes and furniture')
    .option('--top-k <count>', 'keep at most this many boxes', positiveInteger)
    .action(async (image, options) => (await import('./commands/pictures.js')).detect(image, options));

  pictureCommand(program, 'ground', 'google/owlvit-base-patch32')
    .description('find what each phrase describes in a picture')
    .argument('<phrases...>', 'each in quotes, such as "the blue jeans"')
    .option('--top-k <count>', 'keep at most this many boxes for each phrase', positiveInteger)
    .option('--iou <share>', "drop a box that overlaps a better one by more than this (default: the model's)", share)
    .option('--truncate', "cut a phrase that is longer than the model's window, instead of failing")
    .action(async (image, phrases, options) =>
      (await import('./commands/pictures.js')).ground(image, phrases, options),
    );
}
