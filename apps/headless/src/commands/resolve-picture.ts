import { isDescribed, spoken } from '@deixis/dialogue';
import { DEFAULT_GROUNDER } from '@deixis/models';
import type { Grants } from '../hosts/host.js';
import { readPicture } from '../io/pictures.js';
import { type Looking, parseFile } from '../jobs/resolve.js';
import { type ExtractorOptions, namedTeacher } from '../teacher/options.js';
import { detectorGrant } from './options.js';

export interface PictureOptions extends ExtractorOptions {
  detector?: string;
  grounder?: string;
}

/** Reads the picture, chooses the models and asks any teacher, all before a host starts. */
export async function prepareLooking(
  value: unknown,
  { source, scene }: { source: string; scene: string },
  options: PictureOptions,
): Promise<{ looking?: Looking; grants?: Grants }> {
  const conversation = parseFile(value, source);
  if (isDescribed(conversation)) return {};
  const teacher = conversation.objects ? undefined : namedTeacher(options);
  const image = await readPicture(scene);
  const { student } = options;
  const grants: Grants = conversation.objects
    ? { detector: detectorGrant(options.detector) }
    : {
        grounder: { location: options.grounder ?? DEFAULT_GROUNDER },
        ...(student && { student: { location: student } }),
      };
  const reply =
    teacher && (await (await import('../teacher/client.js')).connectTeacher(teacher)(spoken(conversation.messages)));
  return { looking: { image, models: Object.keys(grants), references: reply?.references }, grants };
}
