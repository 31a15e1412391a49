description: A correct client, built in
refusals:
  conflict: { status: 2, stderr: Use only one of --system-prompt or --append-system-prompt }
