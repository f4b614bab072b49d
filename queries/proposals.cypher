// A video's proposals, the best on their own evidence first
// $video: its id
MATCH (p:Proposal {video: $video})
RETURN p.id AS proposal, p.first_frame AS first_frame, p.last_frame AS last_frame, round(p.score, 4) AS score,
       p.selected AS selected
ORDER BY score DESC, proposal
