// The best different tubes of a video that were not selected
// $video: its id
// A selection or a runner-up has the frames of its finished tube.
MATCH (p:Proposal {video: $video})
WHERE p.runner_up IS NOT NULL
RETURN p.label AS label, p.runner_up AS rank, p.id AS proposal,
       coalesce(p.tube_first, p.first_frame) AS first_frame, coalesce(p.tube_last, p.last_frame) AS last_frame,
       round(p.score, 4) AS score, round(p.confidence, 4) AS confidence
ORDER BY label, rank
