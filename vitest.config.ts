import { existsSync } from 'node:fs';
import { playwright } from '@vitest/browser-playwright';
import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { findBrowser } from './apps/headless/src/hosts/chromium/find-browser.js';

const conditions = ['deixis-source'];
const shared = { testTimeout: 120_000, hookTimeout: 120_000, fileParallelism: false };
const gpuTests = ['packages/**/*.gpu.test.ts'];
// A folder that was named but is missing fails the tests instead.
const hasSimmc = process.env.SIMMC_DIR !== undefined || existsSync('../shared/simmc');

function inNode(
  name: string,
  include: string[],
  exclude: string[] = [],
  timeout = 120_000,
): TestProjectInlineConfiguration {
  return {
    ssr: { resolve: { conditions: [...conditions, 'node'] } },
    test: {
      ...shared,
      name,
      include,
      exclude: ['**/node_modules', ...exclude],
      testTimeout: timeout,
      hookTimeout: timeout,
    },
  };
}

export default defineConfig({
  test: {
    projects: [
      inNode('unit', ['{packages,apps,scripts,tests/docs}/**/*.test.ts'], gpuTests),
      inNode('dawn', gpuTests),
      inNode('e2e', ['tests/e2e/**/*.test.ts']),
      inNode('install', ['tests/install/**/*.test.ts'], [], 600_000),
      inNode('long', ['tests/long/**/*.test.ts'], [], 3_600_000),
      inNode(
        'external',
        ['tests/**/*.test.ts'],
        ['tests/{docs,e2e,install,long}/**', ...(hasSimmc ? [] : ['tests/simmc/**'])],
        600_000,
      ),
      {
        resolve: { conditions: [...conditions, 'browser', 'development'] },
        test: {
          ...shared,
          name: 'chromium',
          include: gpuTests,
          browser: {
            enabled: true,
            headless: true,
            screenshotFailures: false,
            instances: [{ browser: 'chromium' }],
            provider: playwright({
              launchOptions: {
                executablePath: await findBrowser(),
                args: [
                  '--enable-unsafe-webgpu',
                  '--disable-gpu-watchdog',
                  // SwiftShader's own zeroing of workgroup memory takes seconds to compile for each tiled shader.
                  '--disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension',
                ],
                chromiumSandbox: process.getuid?.() !== 0,
              },
            }),
          },
        },
      },
    ],
  },
});
