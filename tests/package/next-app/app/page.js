'use client';

import { useEffect } from 'react';
import { perform } from '../common/jobs.js';
import { report } from '../common/page.js';

export default function Page() {
  useEffect(() => {
    report(perform);
  }, []);
  return <p>Looking up</p>;
}
