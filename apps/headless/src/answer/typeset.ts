import sharp from 'sharp';
import { escapeMarkup, fontFamilies } from './markup.js';

export interface Sprite {
  input: Buffer;
  width: number;
  height: number;
}

export async function typeset(
  text: string,
  style: { size: number; colour: string; bold?: boolean; width?: number },
): Promise<Sprite> {
  const { data, info } = await sharp({
    text: {
      text: `<span foreground="${style.colour}">${escapeMarkup(text)}</span>`,
      font: `${fontFamilies} ${style.bold ? 'Bold ' : ''}${Math.round(style.size)}`,
      width: style.width,
      wrap: 'word-char',
      dpi: 72,
      rgba: true,
    },
  })
    .png()
    .toBuffer({ resolveWithObject: true });
  return { input: data, width: info.width, height: info.height };
}
