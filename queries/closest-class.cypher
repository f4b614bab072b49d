// For each tube of a video, the classes that its shot resembles in other videos, the closest first
// $video: its id
MATCH (v:Video {id: $video})-[r:RESEMBLES]->(:Video), (i:Instance {video: $video})
WHERE r.label IS NOT NULL AND r.first_frame <= i.last_frame AND i.first_frame <= r.last_frame
RETURN i.label AS label, i.rank AS instance, r.label AS resembles, max(r.similarity) AS similarity, count(*) AS shots
ORDER BY label, instance, similarity DESC, resembles
