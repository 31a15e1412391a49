description: Text in the user turn, which every agent reads
implies: append
