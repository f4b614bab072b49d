// The best different tubes of a video that were not selected
// $video: its id
MATCH (p:Proposal {video: $video})
WHERE p.runner_up IS NOT NULL
RETURN p.label AS label, p.runner_up AS rank, p.id AS proposal, p.first_frame AS first_frame,
       p.last_frame AS last_frame, round(p.score, 4) AS score, round(p.confidence, 4) AS confidence
ORDER BY label, rank
